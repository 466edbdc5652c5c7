package io.sidetrack.connect.delivery.port;

import io.sidetrack.connect.letter.ordering.Ordering;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The settings that delivery follows.
 *
 * @param blockingRetries how often a record is tried again at once, before it is set aside
 * @param outageTimeout how long a hold may last before the task fails; null for no limit
 * @param confirmTimeout how long the sink's {@code preCommit} may leave a batch unconfirmed before
 *     the task holds
 * @param timeSlice how long one call of {@code put} goes on starting new batches
 * @param caseLimit the most open cases in one task
 * @param waitingInterval how long records wait before an event says so, and how often it repeats
 * @param flood what to do after a long run of dead letters
 */
public record DeliveryConfig(
    String connector,
    int task,
    Ordering ordering,
    RetryChain retryChain,
    int blockingRetries,
    Duration blockingBackoff,
    Duration holdBackoff,
    Duration holdBackoffMax,
    @Nullable Duration outageTimeout,
    Duration confirmTimeout,
    int maxBatchRecords,
    long maxBatchBytes,
    Duration timeSlice,
    int caseLimit,
    Duration waitingInterval,
    FloodAction flood,
    ProbeLimits probeLimits) {}
