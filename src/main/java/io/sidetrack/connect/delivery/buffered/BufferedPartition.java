package io.sidetrack.connect.delivery.buffered;

import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.partition.PendingRecord;
import io.sidetrack.connect.delivery.partition.PolledRecords;
import io.sidetrack.connect.delivery.partition.SinkBuffer;
import io.sidetrack.connect.delivery.port.DeliveryMetrics;
import io.sidetrack.connect.delivery.source.HeldRecord;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.letter.record.RawRecord;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What the buffered mode adds to a {@link PartitionState}: what must be durable before the sink is
 * called again, and what the last failure has shown about the records.
 */
public final class BufferedPartition<R> {
  private static final Logger log = LoggerFactory.getLogger(BufferedPartition.class);

  /** The pause after the sink has asked for records again, which grows while it keeps asking. */
  private static final long REWIND_PAUSE_MS = 50;

  private static final long MAX_REWIND_PAUSE_MS = 1_000;

  final PartitionState<R> state;
  final PolledRecords<R> polled;
  final SinkBuffer buffer;
  final BufferedTopic<R> topic;

  /** Null unless this is a partition of the replay topic. */
  final @Nullable ReplayPartition<R> replay;

  /** The sink took every record below this offset before its task last failed on a record. */
  long rereadBelow;

  /** The records below this offset are put one at a time, because a batch of them has failed. */
  long isolateBelow;

  /** The record that has failed alone, and must be tried again before it can be set aside. */
  @Nullable HeldRecord<R> suspect;

  /** Whether the sink has named the suspect, or a second task of the sink has failed on it too. */
  boolean isSuspectsOwnError;

  /** How often a record has failed and stayed as the suspect. */
  long suspectFailures;

  /**
   * The topic's count of {@linkplain BufferedTopic#countWorkingPut working puts} when the suspect
   * last failed.
   */
  long workingPutsAtFailure;

  /** Whether the sink's task has stopped, and the group's offset must be read before a rewind. */
  boolean awaitsGroupOffset;

  /** Since when records have waited with no commit at all; 0 if none waits. */
  long waitingSince;

  /** How often the sink has asked for records again since its last commit. */
  int rewinds;

  private final DeliveryContext context;

  /** The records that a rule dropped. They have no case to keep them from being put again. */
  private final NavigableSet<Long> dropped = new TreeSet<>();

  private int undurableDecisions;

  private long notBefore;
  private long rewoundTo;

  // One uncommitted record and the time of its put, by which the next confirmation is dated.
  private long sampleOffset = Long.MAX_VALUE;
  private long sampleAcceptedAt;
  private long lastAcceptedAt;

  /**
   * @param replayJournal null unless the partition is of the replay topic
   */
  public BufferedPartition(
      PartitionState<R> state, BufferedTopic<R> topic, @Nullable ReplayJournal replayJournal) {
    this.state = state;
    this.polled = state.polled();
    this.buffer = state.sinkBuffer();
    this.topic = topic;
    this.context = topic.task();
    replay =
        replayJournal == null
            ? null
            : new ReplayPartition<>(context, state, replayJournal, this::requireDurable);
  }

  TopicPartition name() {
    return state.source();
  }

  /** Takes note of records that the worker has polled, before they join the backlog. */
  public void onPolled(List<RawRecord> records) {
    if (replay != null && state.owned()) {
      replay.giveUpMissingCopies(records);
    }
  }

  /** Keeps the sink from being called until everything that is queued so far is durable. */
  void requireDurable() {
    undurableDecisions++;
    state.writes().onceDurable(() -> undurableDecisions--);
  }

  /** Ends the wait for a commit if every record that waited has been committed or set aside. */
  void forgetFinishedWait() {
    if (rewinds > 0 && state.advancePosition() > rewoundTo) {
      rewinds = 0;
    }
    if (rewinds == 0 && buffer.isEmpty()) {
      waitingSince = 0;
    }
  }

  boolean isPausedAfterRewind() {
    return !context.isDueElseWakeAt(notBefore);
  }

  boolean hasUndurableDecisions() {
    return undurableDecisions > 0;
  }

  /** Whether the source record has been set aside or dropped already. */
  boolean isSetAside(long offset) {
    return state.cases().get(offset) != null || (!dropped.isEmpty() && dropped.contains(offset));
  }

  /** Whether a case or an attempt can go on only once the group's commit has passed it. */
  boolean waitsForGroupCommit() {
    return replay == null ? state.cases().hasCasesBeyondPosition() : replay.waitsForCommit();
  }

  boolean hasSuspectAt(long offset) {
    return suspect != null && suspect.record().slot() == offset;
  }

  void forgetSuspectIfPassed() {
    if (suspect != null
        && (suspect.record().slot() < polled.readPosition()
            || isSetAside(suspect.record().slot()))) {
      suspect = null;
    }
  }

  void noteDropped(long offset) {
    dropped.headSet(state.advancePosition()).clear();
    dropped.add(offset);
  }

  /** Notes that the sink has taken these records, which are of one sink partition. */
  void noteTaken(TopicPartition sinkPartition, List<PendingRecord<R>> records) {
    long from = records.get(0).slot();
    long to = from;
    for (PendingRecord<R> pending : records) {
      if (pending.slot() != to) {
        buffer.add(sinkPartition, from, to);
        from = pending.slot();
      }
      to = pending.slot() + 1;
      pending.markDone();
    }
    buffer.add(sinkPartition, from, to);
    long now = context.now();
    buffer.setLastTakenAt(now);
    if (waitingSince == 0) {
      waitingSince = now;
    }
  }

  /**
   * Notes that the sink has kept the records up to this one, and has not asked for them again. Once
   * it commits them, that shows that it worked at this time, unless it may have passed over them as
   * repeats.
   */
  void noteAccepted(PendingRecord<R> last) {
    if (context.buffered().commitsToGroup() || !state.earlierPuts().mayHaveBeenPut(last.slot())) {
      lastAcceptedAt = context.now();
      if (sampleOffset == Long.MAX_VALUE) {
        sampleOffset = last.slot();
        sampleAcceptedAt = lastAcceptedAt;
      }
    }
    last.markPut();
    forgetSuspectIfPassed();
  }

  /**
   * Notes the sink's commit of one sink partition, and returns whether it covers any new record.
   */
  boolean noteCommitted(TopicPartition sinkPartition, long offset) {
    long count = buffer.removeBelow(sinkPartition, offset);
    if (count == 0) {
      return false;
    }
    log.debug(
        "The sink has committed {} more records of {}, up to offset {}", count, name(), offset);
    context.metrics().add(DeliveryMetrics.Counter.DELIVERED, count);
    context.setCommitWanted(true);
    state.noteDelivery(context.now());
    state.onSinkConfirmed();
    rewinds = 0;
    waitingSince = buffer.isEmpty() ? 0 : context.now();
    // A record that was put before another one failed does not show that the sink still works. So
    // the confirmation has the time of the put, and not that of the commit.
    if (buffer.isEmpty() || buffer.lowestUncommitted() > sampleOffset) {
      topic.history().noteConfirmedAt(buffer.isEmpty() ? lastAcceptedAt : sampleAcceptedAt);
      sampleOffset = Long.MAX_VALUE;
    }
    return true;
  }

  /**
   * Follows the sink's own {@code context.offset}. The offset is raised to the partition's
   * position, because the sink knows nothing of the set-aside records that follow its last commit.
   */
  void seekForSink(TopicPartition sinkPartition, long requested) {
    long offset = Math.max(requested, state.advancePosition());
    log.debug(
        "The sink asks for {}@{}, so it gets the records from {}",
        sinkPartition,
        requested,
        offset);
    buffer.setPosition(sinkPartition, offset);
    if (offset < polled.readPosition()) {
      rewinds++;
      rewoundTo = offset;
      notBefore = context.now() + Math.min(rewinds * REWIND_PAUSE_MS, MAX_REWIND_PAUSE_MS);
      sampleOffset = Long.MAX_VALUE;
      polled.seek(offset);
    }
  }

  /** Goes back to the first record that the stopped task of the sink had not committed. */
  void rewind() {
    long offset = Math.max(state.advancePosition(), buffer.committedBySink(name()));
    buffer.clear();
    awaitsGroupOffset = false;
    waitingSince = 0;
    sampleOffset = Long.MAX_VALUE;
    if (offset != polled.readPosition()) {
      log.debug(
          "Reading {} again from offset {}, because the sink's task has stopped", name(), offset);
      polled.seek(offset);
    }
  }
}
