package io.sidetrack.connect.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.delivery.port.DeliveryMetrics;
import io.sidetrack.connect.delivery.port.DeliveryMetrics.Counter;
import java.lang.management.ManagementFactory;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import javax.management.JMException;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TaskMetricsTest {
  private static final MBeanServer SERVER = ManagementFactory.getPlatformMBeanServer();
  private static final InstantSource CLOCK = InstantSource.fixed(Instant.ofEpochMilli(10_000));

  private final DeliveryMetrics stats = new DeliveryMetrics();
  private final Map<String, Long> formats = new HashMap<>();

  @AfterEach
  void nothingLeaks() throws JMException {
    assertThat(beans("*")).isEmpty();
  }

  @Test
  void showsTheTaskAsItIsNow() throws JMException {
    try (TaskMetrics metrics = open("shop", 3)) {
      assertThat(read("task-metrics"))
          .containsEntry("holding", 0L)
          .containsEntry("hold-duration-ms", 0L)
          .containsEntry("oldest-case-age-ms", 0L);
      assertThat(read("format-metrics")).isEmpty();

      stats.add(Counter.DEAD_LETTERED, 7);
      stats.update(new DeliveryMetrics.Snapshot(1, 2, 4, 1_000, 8_000, 30, 7_000, 6));
      stats.enterSink(100);
      stats.leaveSink(300);
      stats.enterSink(9_500);
      formats.put("avro", 5L);

      assertThat(read("task-metrics"))
          .containsEntry("dead-lettered-total", 7L)
          .containsEntry("delivered-total", 0L)
          .containsEntry("waiting-cases", 1L)
          .containsEntry("retrying-cases", 2L)
          .containsEntry("dead-cases", 4L)
          .containsEntry("oldest-case-age-ms", 9_000L)
          .containsEntry("lag-records", 30L)
          .containsEntry("last-delivery-age-ms", 3_000L)
          .containsEntry("pending-requests", 6L)
          .containsEntry("sink-time-ms-total", 700L)
          .containsEntry("holding", 1L)
          .containsEntry("hold-duration-ms", 2_000L)
          .containsEntry("delegate-restarts-total", 3L);
      assertThat(read("format-metrics")).isEqualTo(Map.of("avro-read-total", 5L));
    }
  }

  @Test
  void aReplacementOutlivesALateClose() throws JMException {
    TaskMetrics old = open("shop", 1);
    try (TaskMetrics replacement = open("shop", 2)) {
      old.close();
      old.close();
      assertThat(read("task-metrics")).containsEntry("delegate-restarts-total", 2L);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"a,task=9", "a:b=c", "*", "why?", "\"", "a\\b", "two\nlines", "заказы"})
  void takesAnyConnectorName(String connector) throws JMException {
    try (TaskMetrics metrics = open(connector, 0)) {
      assertThat(beans("task=0,*"))
          .extracting(name -> ObjectName.unquote(name.getKeyProperty("connector")))
          .containsExactly(connector, connector);
    }
  }

  private TaskMetrics open(String connector, long restarts) {
    return new TaskMetrics(connector, 0, stats, () -> restarts, () -> formats, CLOCK);
  }

  private static Set<ObjectName> beans(String pattern) throws JMException {
    return SERVER.queryNames(new ObjectName("io.sidetrack:" + pattern), null);
  }

  private static Map<String, Object> read(String type) throws JMException {
    ObjectName name = new ObjectName("io.sidetrack:type=" + type + ",connector=shop,task=0");
    Map<String, Object> values = new HashMap<>();
    for (MBeanAttributeInfo attribute : SERVER.getMBeanInfo(name).getAttributes()) {
      values.put(attribute.getName(), SERVER.getAttribute(name, attribute.getName()));
    }
    return values;
  }
}
