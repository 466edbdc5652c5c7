package io.sidetrack.connect.delivery.buffered;

import io.sidetrack.connect.delivery.hold.HoldCause;
import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.partition.PendingRecord;
import io.sidetrack.connect.delivery.port.BufferedSinkAdapter;
import io.sidetrack.connect.delivery.port.BufferedSinkAdapter.PutFailure;
import io.sidetrack.connect.delivery.source.HoldPolicy;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.verdict.ClassifiedError;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A second task of the sink that cannot commit, and that gets each record before the real task
 * does. The real task is thus given only records that the sink accepts, stays sound, and commits on
 * time however fast bad records come.
 *
 * <p>The scout doubles the sink's work, so it is used only from a failure of the real task until
 * bad records have stopped coming. It is never retired before the sink has committed everything
 * that was read before that failure, so no record is read more than twice.
 *
 * <p>A scout that has thrown is unsound too, but goes on, because a start takes a second or more.
 * Its word is then taken only for an error that comes before any write, or that a sound task has
 * already given. Any other record is tried again on a fresh scout.
 */
final class Scout<R> {
  private static final Logger log = LoggerFactory.getLogger(Scout.class);

  private static final long QUIET_MS = Duration.ofMinutes(10).toMillis();
  private static final long EMPTY_PUT_INTERVAL_MS = 250;
  private static final int MAX_FINGERPRINTS = 1_000;

  private final DeliveryContext context;
  private final BufferedSinkAdapter<R> sink;
  private final Set<String> provenFingerprints = new HashSet<>();
  private final Map<PartitionState<R>, Long> polledBeforeFailure = new HashMap<>();
  private boolean inUse;
  private boolean running;
  private boolean unsound;
  private long nextEmptyPut;
  private long neededAt;

  Scout(DeliveryContext context, BufferedSinkAdapter<R> sink) {
    this.context = context;
    this.sink = sink;
  }

  boolean isInUse() {
    return inUse;
  }

  /**
   * Puts the scout in front of the real task, which has failed on a record, if the sink has one.
   */
  void takeIntoUse(Collection<BufferedPartition<R>> partitions) {
    if (context.buffered().hasScout()) {
      if (!inUse) {
        log.info(
            "A record has broken the sink's task, so records go to a second task first until no more do");
      }
      inUse = true;
      neededAt = context.now();
      partitions.forEach(
          each -> polledBeforeFailure.merge(each.state, each.polled.polledBelow(), Math::max));
    }
  }

  /**
   * Gives the scout the empty puts that the real task gets. A sink may look at its table again only
   * in a put that succeeds, and would otherwise go on refusing records that the table now accepts.
   */
  void putEmptyIfDue() {
    if (running && context.now() >= nextEmptyPut) {
      nextEmptyPut = context.now() + EMPTY_PUT_INTERVAL_MS;
      if (sink.putToScout(List.of()) != null) {
        stop();
      }
    }
  }

  void retireIfUnneeded() {
    polledBeforeFailure
        .entrySet()
        .removeIf(
            each -> each.getKey().closed() || each.getKey().advancePosition() >= each.getValue());
    if (inUse && polledBeforeFailure.isEmpty() && context.now() - neededAt > QUIET_MS) {
      log.info(
          "No record has broken the sink's second task for ten minutes, so that task is stopped");
      inUse = false;
      stop();
    }
  }

  /**
   * Returns the records at the head of the batch that the sink accepts, without those that have
   * been set aside on the way.
   */
  List<PendingRecord<R>> filter(BufferedPartition<R> partition, List<PendingRecord<R>> batch) {
    List<PendingRecord<R>> accepted = new ArrayList<>(batch.size());
    List<R> records = PendingRecord.preparedOf(batch);
    int from = 0;
    while (from < batch.size()) {
      running = true;
      PutFailure failure = sink.putToScout(records.subList(from, records.size()));
      int passed = failure == null ? batch.size() - from : Math.max(0, failure.index());
      accepted.addAll(batch.subList(from, from + passed));
      from += passed;
      if (passed > 0) {
        partition.topic.onRecordPassed();
      }
      if (failure == null) {
        break;
      } else if (unsound
          && !failure.harmless()
          && !provenFingerprints.contains(failure.classifiedError().failure().fingerprint())) {
        log.debug(
            "The unsound scout gave a new error, so {} goes to a fresh one",
            batch.get(from).origin());
        stop();
      } else if (handleFailure(partition, batch.subList(from, batch.size()), failure)) {
        from++;
      } else {
        stop();
        break;
      }
    }
    return accepted;
  }

  /** Returns whether the first of the records has been set aside. */
  private boolean handleFailure(
      BufferedPartition<R> partition, List<PendingRecord<R>> rest, PutFailure failure) {
    ClassifiedError error = failure.classifiedError();
    boolean named = failure.index() != PutFailure.UNKNOWN;
    if (error.trait() == ClassifiedError.Trait.WHOLE_SINK) {
      partition.topic.holdAndBackOff(HoldCause.of(error));
    } else if (!named && rest.size() > 1) {
      partition.isolateBelow = rest.get(rest.size() - 1).slot() + 1;
    } else {
      partition.topic.onFailedAlone(partition, rest.get(0), error, named);
    }
    if (!failure.harmless() || !rest.get(0).done()) {
      neededAt = context.now();
      unsound = true;
    }
    if (named && rest.get(0).done()) {
      noteProven(error);
    }
    return rest.get(0).done();
  }

  /** Notes an error for which a record has been set aside, on the word of a task that was sound. */
  void noteProven(ClassifiedError error) {
    if (!HoldPolicy.mayBeOutage(error) && provenFingerprints.size() < MAX_FINGERPRINTS) {
      provenFingerprints.add(error.failure().fingerprint());
    }
  }

  void stop() {
    sink.stopScout();
    running = false;
    unsound = false;
  }
}
