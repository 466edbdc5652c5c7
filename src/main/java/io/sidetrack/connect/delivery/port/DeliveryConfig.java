package io.sidetrack.connect.delivery.port;

import io.sidetrack.connect.letter.ordering.Ordering;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The settings that delivery follows.
 *
 * @param blockingRetries how often a record is tried again in place before it is set aside
 * @param outageTimeout how long a hold may last before the task fails; null for ever
 * @param confirmTimeout how long a short answer from {@code preCommit} is asked again before a hold
 * @param timeSlice how long one call goes on starting new work
 * @param caseLimit the most open cases in one task
 * @param waitingInterval how often records that have waited this long raise an event
 * @param flood what a long run of dead letters leads to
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
