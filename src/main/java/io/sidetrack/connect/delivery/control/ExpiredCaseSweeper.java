package io.sidetrack.connect.delivery.control;

import static java.util.stream.Collectors.toSet;

import io.sidetrack.connect.delivery.cases.Case;
import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.delivery.task.RetryingAsyncCall;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.record.FailedRecord;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Closes the cases whose records Kafka has deleted. A case is found to be gone when it is fetched
 * for a retry, but a dead case is never fetched, and a waiting or delayed one may not be for long.
 *
 * <p>Retention and purges show in a partition's earliest offset. A topic that was deleted and
 * created again does not, because it reuses its offsets. So each case's record is also read back:
 * once after the case is loaded, and once more whenever its topic's id changes.
 */
public final class ExpiredCaseSweeper {
  private static final Logger log = LoggerFactory.getLogger(ExpiredCaseSweeper.class);
  private static final long INTERVAL_MS = 30_000;

  /** How long to wait after a read that reached no record. Such a read blocks the task a while. */
  private static final long READ_PAUSE_MS = 5_000;

  private final DeliveryContext context;
  private final Collection<? extends PartitionState<?>> partitions;
  private final RetryingAsyncCall offsetsCall;
  private final RetryingAsyncCall idsCall;
  private final RetryingAsyncCall readCall;
  private final Map<PartitionState<?>, ReadBack> readBacks = new LinkedHashMap<>();
  private Set<String> topicsToIdentify = Set.of();
  private long nextCheck;
  private long nextRead;

  /** One pass over a source partition's cases, lowest slot first, that reads their records. */
  private static final class ReadBack {
    final Map<String, String> topicIds;
    long nextSlot;
    long due;

    /**
     * Whether records are known to be gone. Until then the pass reads only one batch in each
     * interval, so that a rebalance does not read a large DLQ at full speed. The first batch holds
     * the oldest cases, which a deletion would have hit.
     */
    boolean urgent;

    /** Whether a case was left out for its pending request, so that another pass must follow. */
    boolean incomplete;

    ReadBack(Map<String, String> topicIds, boolean urgent) {
      this.topicIds = topicIds;
      this.urgent = urgent;
    }

    boolean isFinished() {
      return due == Long.MAX_VALUE;
    }
  }

  public ExpiredCaseSweeper(
      DeliveryContext context, Collection<? extends PartitionState<?>> partitions) {
    this.context = context;
    this.partitions = partitions;
    this.offsetsCall = new RetryingAsyncCall(context);
    this.idsCall = new RetryingAsyncCall(context);
    this.readCall = new RetryingAsyncCall(context);
  }

  /** Takes the steps that are due. It leaves alone every case that a batch may have. */
  public void sweepIfDue() {
    if (!topicsToIdentify.isEmpty()) {
      idsCall
          .<Map<String, String>>startOrPoll(() -> context.store().topicIds(topicsToIdentify))
          .ifPresent(this::startReadBacks);
    } else if (context.now() >= nextCheck) {
      checkEarliestOffsets();
    }
    readBacks.keySet().removeIf(partition -> !partition.owned());
    for (Map.Entry<PartitionState<?>, ReadBack> each : readBacks.entrySet()) {
      if (context.now() >= Math.max(nextRead, each.getValue().due) && each.getKey().mayDeliver()) {
        readNextBatch(each.getKey(), each.getValue());
        return;
      }
    }
  }

  private List<? extends PartitionState<?>> ownedPartitions() {
    return partitions.stream().filter(PartitionState::owned).toList();
  }

  private void checkEarliestOffsets() {
    Set<TopicPartition> stored = new HashSet<>();
    ownedPartitions().forEach(partition -> stored.addAll(partition.cases().storedPartitions()));
    if (stored.isEmpty()) {
      return;
    }
    offsetsCall
        .<Map<TopicPartition, Long>>startOrPoll(() -> context.store().earliestOffsets(stored))
        .ifPresent(
            earliest -> {
              nextCheck = context.now() + INTERVAL_MS;
              topicsToIdentify = stored.stream().map(TopicPartition::topic).collect(toSet());
              ownedPartitions().forEach(partition -> expireCasesBelow(earliest, partition));
            });
  }

  private void expireCasesBelow(Map<TopicPartition, Long> earliest, PartitionState<?> partition) {
    partition
        .cases()
        .all()
        .filter(c -> c.isRecordDeleted(earliest) && isAtRest(c) && !hasRequest(partition, c))
        .toList()
        .forEach(partition.caseManager()::expire);
  }

  /** A case that is due is left to its retry, which may already hold the record in memory. */
  private boolean isAtRest(Case c) {
    return c.isWritten() && !c.inReplayTopic() && (!c.scheduled() || c.due() > context.now());
  }

  /** A case with an accepted request stays open, because a replay holds its own copy. */
  private static boolean hasRequest(PartitionState<?> partition, Case c) {
    return partition.cases().requests().hasNote(c.slot());
  }

  private void startReadBacks(Map<String, String> topicIds) {
    topicsToIdentify = Set.of();
    for (PartitionState<?> partition : ownedPartitions()) {
      ReadBack last = readBacks.get(partition);
      if (last == null
          || !last.topicIds.equals(topicIds)
          || (last.isFinished() && last.incomplete)) {
        boolean deleted =
            last != null && !topicIds.entrySet().containsAll(last.topicIds.entrySet());
        log.debug(
            "Checking that the records of the cases of {} still exist{}",
            partition.source(),
            deleted ? ", because one of Sidetrack's topics was deleted" : "");
        readBacks.put(
            partition,
            new ReadBack(topicIds, deleted || (last != null && last.urgent && !last.isFinished())));
      }
    }
  }

  private void readNextBatch(PartitionState<?> partition, ReadBack pass) {
    List<Case> batch =
        partition
            .cases()
            .all()
            .filter(c -> c.slot() >= pass.nextSlot && isAtRest(c))
            .limit(context.config().maxBatchRecords())
            .toList();
    if (batch.isEmpty()) {
      pass.due = Long.MAX_VALUE;
      return;
    }
    List<RecordAddress> addresses = batch.stream().map(Case::address).toList();
    Map<RecordAddress, Optional<FailedRecord>> stored =
        readCall
            .run(() -> context.store().fetch(addresses, context.config().maxBatchBytes()))
            .orElse(Map.of());
    long from = pass.nextSlot;
    for (Case c : batch) {
      Optional<FailedRecord> found = stored.get(c.address());
      if (found == null) {
        break;
      }
      pass.nextSlot = c.slot() + 1;
      if (hasRequest(partition, c)) {
        pass.incomplete = true;
      } else {
        partition.caseManager().useOrExpire(c, found, stillThere -> {});
        pass.urgent |= c.ended();
      }
    }
    if (pass.nextSlot == from) {
      nextRead = context.now() + READ_PAUSE_MS;
      pass.due = nextRead + READ_PAUSE_MS;
    } else if (pass.urgent) {
      context.wakeAt(0);
    } else {
      pass.due = context.now() + INTERVAL_MS;
    }
  }
}
