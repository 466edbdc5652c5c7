package io.sidetrack.connect.delivery;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.letter.Failure;
import io.sidetrack.connect.letter.RawRecord;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.random.RandomGenerator;
import org.apache.kafka.common.TopicPartition;

/**
 * One task's delivery. The task passes Connect's callbacks on, and after each asks what to pause,
 * whether to commit and when to call again. Nothing here waits for long or uses a second thread.
 *
 * <p>Each partition is a {@link Lane}, which owns its cases and its commit. Each {@link Topic} has
 * two {@link Line}s to the sink, one for source records and one for cases.
 *
 * @param <R> a record that is ready for the sink
 */
public final class Delivery<R> {
  /** The longest sleep, and so the longest that an operator's request lies unread. */
  private static final long IDLE_MS = 250;

  private static final long COMMIT_INTERVAL_MS = 200;

  /** A graceful stop has five seconds, and commits first. */
  private static final long COMMIT_WAIT_MS = 2_000;

  private static final long STOP_WAIT_MS = 500;

  private final Context context;
  private final Map<TopicPartition, Lane<R>> lanes = new LinkedHashMap<>();
  private final Map<String, Topic<R>> topics = new LinkedHashMap<>();
  private final Deque<Topic<R>> turns = new ArrayDeque<>();
  private final Stalls stalls;
  private final Barrier<R> barrier;
  private final Outbox notices;
  private final Holds holds;
  private final Gate gate;
  private final Commits commits;
  private final Desk desk;
  private final Inbox<R> inbox;
  private final CaseLimit limit;
  private final Expiry expiry;
  private final Reporter reporter;
  private final LateWrites lateWrites;
  private long nextCommit;

  public Delivery(
      Policy policy,
      Sink<R> sink,
      Store store,
      Stats stats,
      InstantSource clock,
      RandomGenerator jitter) {
    context = new Context(policy, store, stats, clock, jitter);
    stalls = new Stalls(context, lanes.values());
    barrier = new Barrier<>(context, sink, stalls);
    notices = new Outbox(context);
    holds = new Holds(context, notices);
    gate = new Gate(context, holds);
    commits = new Commits(context);
    desk = new Desk(context, commits);
    inbox = new Inbox<>(context, desk, lanes);
    limit = new CaseLimit(context, holds, lanes.values());
    expiry = new Expiry(context, lanes.values());
    reporter = new Reporter(context, holds);
    lateWrites = new LateWrites(context, inbox, holds);
  }

  /** Takes on partitions. They stay {@link #paused} until {@link #work} has loaded their cases. */
  public void open(Collection<TopicPartition> partitions) {
    partitions.forEach(source -> open(source, new Outbox(context)));
    context.wakeAt(0);
  }

  private Lane<R> open(TopicPartition source, Outbox outbox) {
    remove(source);
    Topic<R> topic = topics.get(source.topic());
    if (topic == null) {
      topic = new Topic<>(context, barrier, holds, gate, limit::reached, source.topic());
      topics.put(topic.name, topic);
      turns.add(topic);
    }
    Lane<R> lane = new Lane<>(context, commits, topic.evidence, source, outbox);
    lanes.put(source, lane);
    topic.lanes.add(lane);
    return lane;
  }

  /** Gives partitions up. Whatever was not committed comes again, to their next owner. */
  public void close(Collection<TopicPartition> partitions) {
    List<Lane<R>> closing = partitions.stream().map(lanes::get).filter(Objects::nonNull).toList();
    stalls.notice();
    closing.forEach(barrier::abandon);
    lateWrites.check(closing);
    partitions.forEach(this::remove);
    topics.values().forEach(Topic::tidy);
    topics.values().removeIf(topic -> topic.lanes.isEmpty());
    turns.removeIf(topic -> topic.lanes.isEmpty());
  }

  private void remove(TopicPartition source) {
    Lane<R> lane = lanes.remove(source);
    if (lane != null) {
      lane.close();
      barrier.abandon(lane);
      topicOf(lane).lanes.remove(lane);
    }
  }

  /** Takes records of one open partition from the worker, in order. */
  public void accept(TopicPartition source, List<RawRecord> records) {
    Lane<R> lane = requireNonNull(lanes.get(source), "the partition was never opened");
    if (lane.hasSeen(records.get(0).origin().offset())) {
      // The consumer has gone back by itself, as when the topic is re-created. Load afresh.
      // Without the checkpoint, the records since the last one could look like a gap.
      lane.checkpoint();
      lane = open(source, lane.outbox);
    }
    records.forEach(lane::accept);
    topicOf(lane).source.add(lane);
  }

  /**
   * Does one slice of whatever there is to do.
   *
   * @param deliver false while the connector is paused, when nothing may reach the sink
   * @throws ConnectException if the user's settings say to stop, or a stored format is too new
   */
  public void work(boolean deliver) {
    long start = context.now();
    context.resetAlarm(start + IDLE_MS);
    stalls.notice();
    commits.refresh();
    lanes.values().forEach(Lane::advance);
    inbox.read();
    lanes.values().stream().filter(lane -> lane.claim.lost()).forEach(barrier::abandon);
    if (deliver) {
      barrier.askAgain();
    }
    if (!barrier.busy()) {
      lanes.values().forEach(desk::carryOut);
      expiry.check();
    }
    if (deliver) {
      deliver(start + context.policy.slice().toMillis());
    }
    topics.values().forEach(Topic::tidy);
    limit.reached();
    lanes.values().forEach(Lane::advance);
    commits.refresh();
    holdForStore();
    reporter.report(topics.values());
    notices.pump();
    holds.checkTimeout();
  }

  /**
   * Gives the topics a window each, in turn. It goes round again only while source records are in
   * hand, so that a long queue of cases does not keep the worker from polling for more.
   */
  private void deliver(long deadline) {
    int extraRounds = 1;
    boolean moved;
    do {
      moved = false;
      for (int i = 0; i < turns.size() && !(moved && context.now() >= deadline); i++) {
        if (!stalls.allClear()) {
          return;
        }
        Topic<R> topic = turns.remove();
        turns.add(topic);
        moved |= topic.step(deadline);
      }
    } while (moved && context.now() < deadline && (hasSourceRecords() || extraRounds-- > 0));
    if (moved) {
      context.wakeAt(0);
    }
  }

  private boolean hasSourceRecords() {
    return turns.stream().anyMatch(topic -> topic.source.hasRecords());
  }

  private void holdForStore() {
    StoreException trouble = inbox.trouble() == null ? commits.trouble() : inbox.trouble();
    for (Topic<R> topic : turns) {
      trouble = trouble == null ? topic.cases.trouble() : trouble;
      for (Lane<R> lane : topic.lanes) {
        trouble = trouble == null ? lane.trouble() : trouble;
      }
    }
    if (trouble != null) {
      holds.hold(
          Holds.Scope.STORE,
          Failure.of("kafka", String.valueOf(trouble.getMessage())),
          trouble.advice());
    } else if (!holds.isEmpty()) {
      holds.end(Holds.Scope.STORE, "Kafka answers again");
    }
  }

  /**
   * Says what may be committed, after a short wait for the journal to note it.
   *
   * @param positions the worker's own position in each partition that it is about to commit
   */
  public Map<TopicPartition, Store.Commit> commit(Map<TopicPartition, Long> positions) {
    List<Lane<R>> committing =
        lanes.values().stream().filter(lane -> positions.containsKey(lane.source)).toList();
    for (Lane<R> lane : committing) {
      lane.reach(requireNonNull(positions.get(lane.source)));
      lane.checkpoint();
    }
    // Also a lane that is still settling a gap, since this may be the last call before it closes.
    List<Outbox> outboxes =
        committing.stream().filter(lane -> !lane.claim.lost()).map(lane -> lane.outbox).toList();
    Outbox.drain(outboxes, context.now() + COMMIT_WAIT_MS);
    Map<TopicPartition, Store.Commit> offered = new HashMap<>();
    for (Lane<R> lane : committing) {
      Store.Commit commit = lane.commit();
      if (commit != null) {
        offered.put(lane.source, commit);
      }
    }
    context.wakeAt(0);
    return offered;
  }

  /** Whether to ask the worker for a commit now. It says so at most a few times a second. */
  public boolean takeCommitRequest() {
    if (!context.commitWanted() || !context.isTime(nextCommit)) {
      return false;
    }
    context.commitWanted(false);
    nextCommit = context.now() + COMMIT_INTERVAL_MS;
    return true;
  }

  /** The partitions from which the worker must not poll. */
  public Set<TopicPartition> paused() {
    boolean atLimit = holds.get(Holds.Scope.LIMIT) != null;
    Set<TopicPartition> paused = new HashSet<>();
    for (Topic<R> topic : turns) {
      boolean held = atLimit || gate.isShut(topic.scope);
      for (Lane<R> lane : topic.lanes) {
        if (held || !lane.owned() || !lane.backlog.isEmpty()) {
          paused.add(lane.source);
        }
      }
    }
    return paused;
  }

  /** How long the worker may poll before it calls {@link #work} again, in milliseconds. */
  public long sleepMs() {
    return Math.min(IDLE_MS, Math.max(1, context.alarm() - context.now()));
  }

  /** Gives the last events a moment to be written. */
  public void stop() {
    Outbox.drain(List.of(notices, reporter.journal), context.now() + STOP_WAIT_MS);
  }

  private Topic<R> topicOf(Lane<R> lane) {
    return requireNonNull(topics.get(lane.source.topic()));
  }
}
