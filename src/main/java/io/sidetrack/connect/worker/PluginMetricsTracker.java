package io.sidetrack.connect.worker;

import java.lang.reflect.Method;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the metrics and sensors of one of the sink's tasks apart from those of the others.
 *
 * <p>The worker has one {@code PluginMetrics} for Sidetrack's task, and throws if a name is added
 * to it twice. So what a task has added is removed when it stops, since the task that replaces it
 * adds the same names. Tasks that run side by side get a tag in their metrics' names, and a suffix
 * on those of their sensors.
 *
 * <p>Workers from 4.1 on need this. The reflection can go when 4.1 is the oldest supported worker,
 * but the tracking must stay.
 */
public final class PluginMetricsTracker {
  private static final Logger log = LoggerFactory.getLogger(PluginMetricsTracker.class);
  private static final String SUBTASK_TAG = "sidetrack-subtask";

  /** The call of {@code removeMetric} or {@code removeSensor} that undoes one addition. */
  private record Removal(Object pluginMetrics, Method method, Object name) {}

  private final Queue<Removal> removals = new ConcurrentLinkedQueue<>();
  private final @Nullable Integer subtask;

  /**
   * Starts with nothing added.
   *
   * @param subtask the task's number among those that run side by side, or null if it runs alone
   */
  public PluginMetricsTracker(@Nullable Integer subtask) {
    this.subtask = subtask;
  }

  @Nullable Object wrapInTrackingProxy(Class<?> pluginMetricsType, @Nullable Object pluginMetrics) {
    if (pluginMetrics == null) {
      return null;
    }
    return WorkerQuirks.newProxy(
        pluginMetricsType,
        (proxy, method, arguments) -> {
          String called = method.getName();
          addSubtaskToName(called, arguments);
          Object result = WorkerQuirks.forward(pluginMetrics, method, arguments);
          if (called.equals("addMetric") || called.equals("addSensor")) {
            Method remove =
                pluginMetricsType.getMethod(
                    called.replace("add", "remove"), method.getParameterTypes()[0]);
            removals.add(new Removal(pluginMetrics, remove, arguments[0]));
          } else if (called.equals("removeMetric") || called.equals("removeSensor")) {
            removals.removeIf(removal -> removal.name().equals(arguments[0]));
          }
          return result;
        });
  }

  private void addSubtaskToName(String method, Object[] arguments) {
    if (subtask != null && method.equals("metricName")) {
      Map<Object, Object> tags = new LinkedHashMap<>((Map<?, ?>) arguments[2]);
      tags.put(SUBTASK_TAG, subtask.toString());
      arguments[2] = tags;
    } else if (subtask != null && method.endsWith("Sensor")) {
      arguments[0] = arguments[0] + "-" + SUBTASK_TAG + "-" + subtask;
    }
  }

  /** Removes from the worker each metric and sensor that the task added and has not removed. */
  public void removeAll() {
    for (Removal removal = removals.poll(); removal != null; removal = removals.poll()) {
      try {
        removal.method().invoke(removal.pluginMetrics(), removal.name());
      } catch (ReflectiveOperationException e) {
        log.debug("The worker has already removed the sink's metric {}", removal.name());
      }
    }
  }
}
