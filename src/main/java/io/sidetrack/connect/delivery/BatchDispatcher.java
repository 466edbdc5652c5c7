package io.sidetrack.connect.delivery;

import io.sidetrack.connect.verdict.Judgement;
import io.sidetrack.connect.verdict.Verdict;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/**
 * Takes one feed's records to the sink, a batch at a time, and acts on each outcome. A record that
 * is not confirmed or blamed stays in its feed, so every batch is made afresh under the order
 * rules.
 */
final class BatchDispatcher<R> {
  private final DeliveryContext context;
  private final InFlightBatch<R> inFlight;
  private final OutageCircuitBreaker breaker;
  private final FailureRouter router;
  private final HoldRegistry.Scope scope;
  private final RecordSupplier<R> supplier;
  private final BatchBisector bisector = new BatchBisector();
  private int outageFailures;
  private long notBefore;

  BatchDispatcher(
      DeliveryContext context,
      InFlightBatch<R> inFlight,
      OutageCircuitBreaker breaker,
      FailureRouter router,
      HoldRegistry.Scope scope,
      RecordSupplier<R> supplier) {
    this.context = context;
    this.inFlight = inFlight;
    this.breaker = breaker;
    this.router = router;
    this.scope = scope;
    this.supplier = supplier;
  }

  /** Whether nothing keeps it from the sink. */
  boolean ready() {
    return !inFlight.busy()
        && breaker.admits(this, scope)
        && context.isTime(notBefore)
        && !router.pacing();
  }

  /** Makes and delivers one batch, and says whether any record was touched. */
  boolean step(long deadline) {
    if (!supplier.hasRecords() || !ready()) {
      return false;
    }
    Batch batch = new Batch(deadline);
    supplier.fill(batch::offer);
    if (!batch.records.isEmpty()) {
      inFlight.deliver(batch.records, result -> settle(batch.records, result));
    } else if (batch.touched && notBefore <= context.now()) {
      endOutage("records are moving again");
    }
    return batch.touched;
  }

  /** Drops what it knew about records that have all left the feed. */
  void endIdleHolds(String why) {
    if (!supplier.hasRecords()) {
      bisector.reset();
      endOutage(why);
      notBefore = 0;
    }
  }

  /** The records for one {@code put}, converted as they are offered. */
  private final class Batch {
    final List<PendingRecord<R>> records = new ArrayList<>();
    private final int limit =
        router.slowed() ? 1 : Math.min(bisector.nextSize(), context.config.windowRecords());
    private final long deadline;
    private long bytes;
    private int offered;
    boolean touched;

    Batch(long deadline) {
      this.deadline = deadline;
    }

    /** Takes the record or settles it, and says whether the next one may be offered. */
    boolean offer(PendingRecord<R> pending) {
      touched = true;
      if (pending.prepared == null && !prepare(pending)) {
        return false;
      }
      if (!pending.done) {
        records.add(pending);
        bytes += pending.record.wire().size();
      }
      boolean late = ++offered % 16 == 0 && context.now() > deadline;
      return records.size() < limit && bytes < context.config.windowBytes() && !late;
    }

    private boolean prepare(PendingRecord<R> pending) {
      SinkAdapter.Prepared<R> prepared = inFlight.prepare(pending.record);
      if (prepared instanceof SinkAdapter.Ready<R> ready) {
        pending.prepared = ready.record();
      } else if (prepared instanceof SinkAdapter.Refused<R> refused) {
        return refuse(pending, refused.judgement());
      } else {
        pending.done = true;
        pending.partition.caseManager.settled(pending);
        context.metrics.add(DeliveryMetrics.Counter.FILTERED, 1);
      }
      return true;
    }

    /** Whatever would stop the line lets the records before it go first. */
    private boolean refuse(PendingRecord<R> pending, Judgement judgement) {
      boolean stops =
          judgement.verdict() == Verdict.HOLD
              || judgement.verdict() == Verdict.FAIL
              || retriesInPlace(pending, judgement);
      if (stops && !records.isEmpty()) {
        return false;
      }
      if (!records.isEmpty()) {
        router.breakRun();
      }
      failedAlone(pending, judgement);
      return pending.done && !router.slowed();
    }
  }

  private void settle(List<PendingRecord<R>> batch, BatchResult result) {
    if (result instanceof BatchResult.Failed failed) {
      failed(batch, failed);
    } else if (result instanceof BatchResult.Reported reported) {
      reported(batch, reported);
    } else {
      batch.forEach(BatchDispatcher::confirm);
      confirmed(batch.size());
    }
    if (!bisector.active() && notBefore <= context.now()) {
      endOutage("the sink answers again");
    }
  }

  private static void confirm(PendingRecord<?> pending) {
    pending.done = true;
    pending.partition.caseManager.delivered(pending);
  }

  private void confirmed(int count) {
    if (count > 0) {
      bisector.passed(count);
      router.confirmed();
      context.metrics.add(DeliveryMetrics.Counter.DELIVERED, count);
    }
  }

  /** An outage splits the batch too: one record may be what needs the missing column. */
  private void failed(List<PendingRecord<R>> batch, BatchResult.Failed failed) {
    Judgement judgement = failed.judgement();
    bisector.failed(batch.size(), failed.suspect());
    if (batch.size() == 1) {
      failedAlone(batch.get(0), judgement);
    } else if (judgement.verdict() == Verdict.HOLD) {
      hold(judgement);
    }
    if (judgement.trait() != Judgement.Trait.DUPLICATE_KEY) {
      batch.forEach(pending -> pending.maybeApplied = true);
    }
  }

  /**
   * Takes the sink's word for each record, but for one behind a record of its key that did not
   * land. That one was applied too early, or failed for want of the other: it goes again, in order.
   */
  private void reported(List<PendingRecord<R>> batch, BatchResult.Reported reported) {
    Set<PartitionKey> left = new HashSet<>();
    boolean ordered = context.config.ordering() != Ordering.NONE;
    boolean stopped = false;
    boolean moved = false;
    for (int i = 0; i < batch.size(); i++) {
      PendingRecord<R> pending = batch.get(i);
      Judgement judgement = reported.failures().get(i);
      boolean skipped = reported.skipped().contains(i);
      boolean behind =
          pending.waits(context.keys) || (!left.isEmpty() && left.contains(keyOf(pending)));
      if (judgement == null && !skipped) {
        pending.maybeApplied = true;
        if (!behind) {
          confirm(pending);
          confirmed(1);
        }
      } else if (judgement != null && !behind && !stopped) {
        failedAlone(pending, judgement);
        stopped = !pending.done || router.slowed();
      }
      moved |= pending.done;
      if (ordered && !pending.done && pending.record.wire().key() != null) {
        left.add(keyOf(pending));
      }
    }
    if (!moved && !stopped) {
      hold(InternalHoldReasons.ONLY_SKIPPED);
    }
  }

  private record PartitionKey(TopicPartition source, long keyHash) {}

  private PartitionKey keyOf(PendingRecord<R> pending) {
    return new PartitionKey(pending.partition.source, pending.keyHash(context.keys));
  }

  private void failedAlone(PendingRecord<R> pending, Judgement judgement) {
    if (judgement.verdict() == Verdict.HOLD) {
      hold(judgement);
    } else if (retriesInPlace(pending, judgement)) {
      pending.blockingRetries++;
      pauseUntil(context.now() + context.config.blockingBackoff().toMillis());
    } else {
      router.route(pending, judgement);
      if (pending.prepared != null) {
        bisector.foundCulprit();
      }
    }
  }

  private boolean retriesInPlace(PendingRecord<R> pending, Judgement judgement) {
    return judgement.verdict() == Verdict.RETRY
        && pending.openCase == null
        && pending.blockingRetries < context.config.blockingRetries();
  }

  private void hold(Judgement judgement) {
    pauseUntil(breaker.hold(this, scope, judgement, ++outageFailures));
  }

  private void pauseUntil(long time) {
    notBefore = time;
    context.wakeAt(time);
  }

  private void endOutage(String why) {
    if (outageFailures > 0) {
      outageFailures = 0;
      breaker.openAll(this, scope, why);
    }
  }
}
