package io.sidetrack.connect.metrics;

import io.sidetrack.connect.metrics.ReadOnlyGaugeBean.Gauge;
import java.util.List;
import java.util.function.LongSupplier;

/**
 * Publishes a notifier task's MBean, {@code io.sidetrack:type=notify-metrics}, until {@link
 * #close}.
 */
public final class NotifyMetrics implements AutoCloseable {
  private final RegisteredMBean registration;

  /** Registers the MBean. The suppliers are called on JMX's threads. */
  public NotifyMetrics(String connector, int taskId, LongSupplier sent, LongSupplier failing) {
    List<Gauge> gauges =
        List.of(
            new Gauge("sent-total", "Messages that a receiver accepted", sent),
            new Gauge("failing-receivers", "Receivers that refused the last message", failing));
    registration = RegisteredMBean.register("notify-metrics", connector, taskId, () -> gauges);
  }

  @Override
  public void close() {
    registration.close();
  }
}
