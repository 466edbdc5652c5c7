package io.sidetrack.connect.metrics;

import io.sidetrack.connect.metrics.ReadOnlyGaugeBean.Gauge;
import java.lang.management.ManagementFactory;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.MalformedObjectNameException;
import javax.management.ObjectName;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The registration of one MBean in the platform's MBean server.
 *
 * <p>The worker starts a task's replacement without waiting for a slow stop, so two tasks can want
 * the same name. The newer registration takes the name over, and closing the older one then does
 * nothing.
 */
final class RegisteredMBean implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(RegisteredMBean.class);
  private static final MBeanServer SERVER = ManagementFactory.getPlatformMBeanServer();
  private static final Map<ObjectName, RegisteredMBean> OWNERS = new HashMap<>();

  private final ObjectName name;

  private RegisteredMBean(ObjectName name) {
    this.name = name;
  }

  static RegisteredMBean register(
      String type, String connector, int taskId, Supplier<List<Gauge>> gauges) {
    ObjectName name = objectName(type, connector, taskId);
    RegisteredMBean registration = new RegisteredMBean(name);
    synchronized (OWNERS) {
      try {
        if (SERVER.isRegistered(name)) {
          SERVER.unregisterMBean(name);
        }
        SERVER.registerMBean(new ReadOnlyGaugeBean(gauges), name);
        OWNERS.put(name, registration);
      } catch (JMException e) {
        log.warn("Could not register {}. The task runs without these metrics.", name, e);
      }
    }
    return registration;
  }

  /**
   * Builds the MBean's name. The connector's name is quoted exactly when Connect would quote it in
   * its own MBeans, so that a dashboard can join Sidetrack's metrics with Connect's on the {@code
   * connector} tag.
   */
  private static ObjectName objectName(String type, String connector, int taskId) {
    String tag = connector.matches("[\\w%. \t-]*") ? connector : ObjectName.quote(connector);
    try {
      return new ObjectName("io.sidetrack:type=" + type + ",connector=" + tag + ",task=" + taskId);
    } catch (MalformedObjectNameException e) {
      throw new IllegalStateException("A quoted name is always well formed", e);
    }
  }

  @Override
  public void close() {
    synchronized (OWNERS) {
      try {
        if (OWNERS.remove(name, this)) {
          SERVER.unregisterMBean(name);
        }
      } catch (JMException e) {
        log.warn("Could not unregister {}", name, e);
      }
    }
  }
}
