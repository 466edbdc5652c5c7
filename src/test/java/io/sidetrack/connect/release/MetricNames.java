package io.sidetrack.connect.release;

import io.sidetrack.connect.FallbackConverter;
import io.sidetrack.connect.delivery.port.DeliveryMetrics;
import io.sidetrack.connect.metrics.NotifyMetrics;
import io.sidetrack.connect.metrics.TaskMetrics;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import javax.management.JMException;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanServer;
import javax.management.ObjectName;

/** The MBeans and attributes that a JMX client sees, which dashboards and alerts name. */
final class MetricNames {
  private static final String CONNECTOR = "NAME";

  private MetricNames() {}

  @SuppressWarnings("try") // The metrics only need to be registered while the server is read.
  static List<String> describe() throws JMException {
    try (FallbackConverter converter = new FallbackConverter();
        TaskMetrics task =
            new TaskMetrics(CONNECTOR, 0, new DeliveryMetrics(), () -> 0, converter::formatsRead);
        NotifyMetrics notifier = new NotifyMetrics(CONNECTOR, 0, () -> 0, () -> 0)) {
      converter.configure(Map.of("formats", "json,string,bytes"), false);
      return registered();
    }
  }

  private static List<String> registered() throws JMException {
    MBeanServer server = ManagementFactory.getPlatformMBeanServer();
    List<String> lines = new ArrayList<>();
    for (ObjectName bean : server.queryNames(new ObjectName("*:*,connector=" + CONNECTOR), null)) {
      for (MBeanAttributeInfo attribute : server.getMBeanInfo(bean).getAttributes()) {
        // The keys stay in the order of registration, which the JMX exporter's patterns rely on.
        lines.add(bean + " " + attribute.getName() + " " + attribute.getType());
      }
    }
    return lines;
  }
}
