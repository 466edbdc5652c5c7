package io.sidetrack.connect.delegate;

import java.lang.reflect.Method;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What one task has registered through {@code PluginMetrics} (workers from 4.1). The worker refuses
 * a name twice, so these must go before the task's replacement starts.
 */
final class PluginMetricsTracker {
  private static final Logger log = LoggerFactory.getLogger(PluginMetricsTracker.class);

  private record Removal(Object metrics, Method method, Object name) {}

  private final Queue<Removal> removals = new ConcurrentLinkedQueue<>();

  /** Wraps the worker's {@code PluginMetrics}, a type that we cannot link to. */
  @Nullable Object watch(Class<?> type, @Nullable Object metrics) {
    if (metrics == null) {
      return null;
    }
    return DelegateTaskContext.proxy(
        type,
        (proxy, method, arguments) -> {
          Object result = DelegateTaskContext.forward(metrics, method, arguments);
          String name = method.getName();
          if (name.equals("addMetric") || name.equals("addSensor")) {
            Method remove =
                type.getMethod(name.replace("add", "remove"), method.getParameterTypes()[0]);
            removals.add(new Removal(metrics, remove, arguments[0]));
          } else if (name.equals("removeMetric") || name.equals("removeSensor")) {
            removals.removeIf(removal -> removal.name().equals(arguments[0]));
          }
          return result;
        });
  }

  void removeAll() {
    for (Removal removal = removals.poll(); removal != null; removal = removals.poll()) {
      try {
        removal.method().invoke(removal.metrics(), removal.name());
      } catch (ReflectiveOperationException e) {
        log.debug("The worker has already removed {}", removal.name(), e);
      }
    }
  }
}
