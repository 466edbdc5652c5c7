package io.sidetrack.connect.metrics;

import java.lang.management.ManagementFactory;
import java.util.HashMap;
import java.util.Map;
import javax.management.DynamicMBean;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An MBean's place in the platform server. A worker starts a task's replacement without waiting for
 * a slow stop, so the newest registration takes the name, and a late close leaves it alone.
 */
final class Registration implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(Registration.class);
  private static final MBeanServer SERVER = ManagementFactory.getPlatformMBeanServer();
  private static final Map<ObjectName, Registration> OWNERS = new HashMap<>();

  private final ObjectName name;

  private Registration(ObjectName name) {
    this.name = name;
  }

  static Registration of(ObjectName name, DynamicMBean bean) {
    Registration registration = new Registration(name);
    synchronized (OWNERS) {
      try {
        if (SERVER.isRegistered(name)) {
          SERVER.unregisterMBean(name);
        }
        SERVER.registerMBean(bean, name);
        OWNERS.put(name, registration);
      } catch (JMException e) {
        log.warn("Could not register {}. The task runs without these metrics.", name, e);
      }
    }
    return registration;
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
