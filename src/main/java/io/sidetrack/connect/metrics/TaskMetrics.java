package io.sidetrack.connect.metrics;

import io.sidetrack.connect.delivery.port.DeliveryMetrics;
import io.sidetrack.connect.delivery.port.DeliveryMetrics.Counter;
import io.sidetrack.connect.metrics.ReadOnlyGaugeBean.Gauge;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/**
 * Publishes a task's MBeans, {@code io.sidetrack:type=task-metrics} and {@code
 * type=format-metrics}, from construction until {@link #close}. It uses JMX directly, because
 * workers before 4.1 have no metrics API for plugins.
 */
public final class TaskMetrics implements AutoCloseable {
  private final List<RegisteredMBean> registrations;

  /**
   * Registers the MBeans. The suppliers are called on JMX's threads.
   *
   * @param formatsRead how many keys and values each format has decoded
   */
  public TaskMetrics(
      String connector,
      int taskId,
      DeliveryMetrics metrics,
      LongSupplier delegateRestarts,
      Supplier<Map<String, Long>> formatsRead) {
    this(connector, taskId, metrics, delegateRestarts, formatsRead, InstantSource.system());
  }

  TaskMetrics(
      String connector,
      int taskId,
      DeliveryMetrics metrics,
      LongSupplier delegateRestarts,
      Supplier<Map<String, Long>> formatsRead,
      InstantSource clock) {
    List<Gauge> gauges = new ArrayList<>(caseAndHoldGauges(metrics, clock));
    gauges.addAll(progressGauges(metrics, clock));
    for (Counter counter : Counter.values()) {
      String name = counter.name().toLowerCase(Locale.ROOT).replace('_', '-') + "-total";
      gauges.add(new Gauge(name, help(counter), () -> metrics.count(counter)));
    }
    gauges.add(
        new Gauge(
            "delegate-restarts-total", "Times the sink's task was replaced", delegateRestarts));
    registrations =
        List.of(
            RegisteredMBean.register("task-metrics", connector, taskId, () -> gauges),
            RegisteredMBean.register(
                "format-metrics", connector, taskId, () -> formatGauges(formatsRead.get())));
  }

  @Override
  public void close() {
    registrations.forEach(RegisteredMBean::close);
  }

  private static List<Gauge> caseAndHoldGauges(DeliveryMetrics metrics, InstantSource clock) {
    return List.of(
        new Gauge(
            "waiting-cases",
            "Records that wait behind an older case of their key",
            () -> metrics.snapshot().waiting()),
        new Gauge(
            "retrying-cases", "Records in the retry chain", () -> metrics.snapshot().retrying()),
        new Gauge(
            "dead-cases", "Dead letters that are still open", () -> metrics.snapshot().dead()),
        new Gauge(
            "oldest-case-age-ms",
            "The age of the oldest open case, or 0",
            () -> ageMs(metrics.snapshot().oldestCase(), clock)),
        new Gauge(
            "holding",
            "1 while the task waits out an outage, otherwise 0",
            () -> metrics.snapshot().holdingSince() == 0 ? 0 : 1),
        new Gauge(
            "hold-duration-ms",
            "How long the longest open hold has lasted, or 0",
            () -> ageMs(metrics.snapshot().holdingSince(), clock)));
  }

  private static List<Gauge> progressGauges(DeliveryMetrics metrics, InstantSource clock) {
    return List.of(
        new Gauge(
            "lag-records",
            "Source records that are not yet delivered or set aside",
            () -> metrics.snapshot().lag()),
        new Gauge(
            "last-delivery-age-ms",
            "How long ago the sink last confirmed a record",
            () -> ageMs(metrics.snapshot().deliveredAt(), clock)),
        new Gauge(
            "sink-time-ms-total",
            "The time for which the task has had a batch in the sink",
            () -> metrics.sinkTimeMs(clock.millis())),
        new Gauge(
            "pending-requests",
            "Requests of operators that are accepted and not yet carried out",
            () -> metrics.snapshot().pendingRequests()));
  }

  /**
   * Returns the milliseconds that have passed since {@code since}, which is in epoch milliseconds.
   * If there is no open case or hold to measure, {@code since} is 0 and so is the result.
   */
  private static long ageMs(long since, InstantSource clock) {
    return since == 0 ? 0 : Math.max(0, clock.millis() - since);
  }

  private static String help(Counter counter) {
    return switch (counter) {
      case DELIVERED -> "Records that the sink confirmed, recovered ones included";
      case RETRIED -> "Failures that sent a record to a retry topic";
      case RECOVERED -> "Records that were set aside and then delivered";
      case DEAD_LETTERED -> "Records written to the DLQ";
      case SUPERSEDED -> "Cases closed because a later record of the key was delivered";
      case DROPPED -> "Failed records that a rule said to skip";
      case FILTERED -> "Records that a transform dropped";
      case DISCARDED -> "Cases that an operator discarded";
      case ARCHIVED -> "Dead cases closed at the limit on open cases";
      case EXPIRED -> "Cases closed because their bytes were gone";
      case REPLAYED -> "Replays that were carried out";
      case REPLAY_DEAD_LETTERED -> "Replayed records that went to the DLQ again";
    };
  }

  private static List<Gauge> formatGauges(Map<String, Long> formatsRead) {
    List<Gauge> gauges = new ArrayList<>();
    formatsRead.forEach(
        (format, count) ->
            gauges.add(
                new Gauge(
                    format + "-read-total", "Keys and values read in a format", () -> count)));
    return gauges;
  }
}
