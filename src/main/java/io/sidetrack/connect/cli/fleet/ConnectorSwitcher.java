package io.sidetrack.connect.cli.fleet;

import io.sidetrack.connect.cli.fleet.ConnectorControl.Condition;
import io.sidetrack.connect.cli.fleet.ConnectorResult.Outcome;
import io.sidetrack.connect.cli.wrap.BufferedOffsets;
import io.sidetrack.connect.cli.wrap.ConfigUnwrapper;
import io.sidetrack.connect.cli.wrap.ConfigWrapper;
import io.sidetrack.connect.cli.wrap.WorkerSettings;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.profile.BufferedProfile;
import io.sidetrack.connect.rest.ConnectorInfo;
import io.sidetrack.connect.rest.ConnectorInfo.State;
import io.sidetrack.connect.text.CommaLists;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.ConnectException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives one connector its new config: it stops the connector, puts the config, gives the connector
 * its state back and waits until it runs. If a step fails, it puts the old config back.
 *
 * <p><b>No record is lost</b>, wherever the command is interrupted, because a plain config is put
 * only after the offsets have been rewound to the records that Sidetrack has set aside. A wrapped
 * connector that is resumed after that rewind merely repeats records.
 *
 * <p><b>No record is repeated</b> for a sink that keeps its own offsets, because its offsets never
 * go back past a record that it has: see {@link BufferedOffsets}.
 */
final class ConnectorSwitcher {
  private static final Logger log = LoggerFactory.getLogger(ConnectorSwitcher.class);
  private static final String ADVICE_ON_TOPICS = "Retire its topics with 'sidetrack forget'.";
  private static final int IDS_SHOWN = 5;

  private final ConnectorPlan plan;
  private final ConnectorControl control;
  private final ConnectorInKafka kafka;
  private final StateDirectory saved;
  private final WorkerSettings worker;
  private UnfinishedChange change;

  /** Sentences about what a rollback in the buffered mode means for the open cases, if any. */
  private String aboutCases = "";

  ConnectorSwitcher(
      ConnectorPlan plan,
      UnfinishedChange change,
      ConnectorControl control,
      ConnectorInKafka kafka,
      StateDirectory saved,
      WorkerSettings worker) {
    this.plan = plan;
    this.change = change;
    this.control = control;
    this.kafka = kafka;
    this.saved = saved;
    this.worker = worker;
  }

  ConnectorResult changeOrRollBack() {
    try {
      return result(Outcome.CHANGED, change.direction() == Direction.WRAP ? wrap() : unwrap());
    } catch (KafkaException failure) {
      log.debug("Rolling {} back after a {}", plan.name(), failure.getClass().getSimpleName());
      return rollBack(KafkaClusters.describe(failure));
    }
  }

  private String wrap() {
    if (plan.connector().isWrapped()) {
      control.stop();
    } else {
      stopPlainSinkAndNotePositions();
    }
    WrappedStartCheck check = new WrappedStartCheck(kafka, change);
    return putConfigAndResume(check).orElseGet(check::summary);
  }

  /**
   * A task that has had no record has committed nothing. If its successor starts at the end of the
   * topic, it would skip the records that come during the stop, so such offsets are set for it. A
   * sink that keeps its own offsets may have buffered records there, and the stop drops them. So it
   * gets this far only if those partitions were empty, and it starts at their beginning.
   */
  private void stopPlainSinkAndNotePositions() {
    boolean mayLackOffsets =
        change.state() == State.RUNNING && worker.startsAtTheEnd(plan.oldConfig());
    if (mayLackOffsets && change.positions().isEmpty()) {
      List<TopicPartition> sources = kafka.sourcePartitions();
      note(
          change.startingAt(
              kafka.isBuffered()
                  ? kafka.cluster().earliestOffsets(sources)
                  : kafka.cluster().lastStableOffsets(sources),
              0));
    }
    stopPlainSink();
    if (mayLackOffsets) {
      control.awaitNoConsumers(kafka);
      Map<TopicPartition, Long> uncommitted = change.offsets();
      uncommitted.keySet().removeAll(kafka.commits().keySet());
      control.alterOffsets(uncommitted);
    }
    note(change.startingAt(kafka.positions(), kafka.lastDeliveryAt()));
  }

  private void stopPlainSink() {
    Optional<ControlGroupGuard> guard =
        ConfigWrapper.parseSettings(plan.change().config())
            .bufferedProfile()
            .flatMap(BufferedProfile::controlGroup)
            .map(group -> new ControlGroupGuard(kafka.cluster(), kafka.settings().group(), group));
    guard.ifPresent(present -> control.await(present::beforeStop));
    control.stop();
    guard.ifPresent(
        present -> {
          control.awaitNoConsumers(kafka);
          control.await(present::afterStop);
        });
  }

  private void note(UnfinishedChange updated) {
    change = updated;
    saved.update(plan.name(), updated);
  }

  private String unwrap() {
    control.stop();
    if (plan.connector().isWrapped()) {
      control.awaitNoConsumers(kafka);
      control.alterOffsets(UnwrapRewriter.requireNoObstacle(kafka).changes());
    }
    return putConfigAndResume(
            () -> Condition.unless(kafka.hasConsumers(), "no task has joined its consumer group"))
        .orElse("It runs. " + ADVICE_ON_TOPICS);
  }

  /** Returns a sentence if the connector is not meant to run, and so was not seen to. */
  private Optional<String> putConfigAndResume(Condition whileRunning) {
    control.putConfig(plan.change().config());
    control.requestState(change.state());
    State reached = control.awaitState(change.state(), whileRunning);
    if (reached == State.RUNNING) {
      return Optional.empty();
    }
    return Optional.of(
        reached == change.state()
            ? "It is still " + reached + ", so it has not been tried."
            : "Someone has " + reached + " it, so it was not checked.");
  }

  private ConnectorResult rollBack(String cause) {
    boolean hadNewConfig;
    try {
      ConnectorInfo now = control.read();
      hadNewConfig = !now.config().equals(plan.oldConfig());
      if (hadNewConfig) {
        putOldConfigBack(now);
      }
      control.requestState(change.state());
    } catch (KafkaException e) {
      return result(
          Outcome.UNFINISHED,
          "%s The old config could not be put back, and the connector may be STOPPED. %s Run this command again."
              .formatted(cause, KafkaClusters.describe(e)));
    }
    try {
      control.awaitState(change.state(), Optional::empty);
      boolean leftTopics = hadNewConfig && change.direction() == Direction.WRAP;
      return result(
          Outcome.ROLLED_BACK, leftTopics ? cause + aboutCases + ' ' + ADVICE_ON_TOPICS : cause);
    } catch (KafkaException e) {
      return result(
          Outcome.ROLLED_BACK,
          cause
              + aboutCases
              + " It does not run with its old config either. "
              + KafkaClusters.describe(e));
    }
  }

  private void putOldConfigBack(ConnectorInfo now) {
    if (!now.config().equals(plan.change().config())) {
      throw new ConnectException("Someone else has changed its config.");
    }
    control.stop();
    if (now.isWrapped()) {
      control.awaitNoConsumers(kafka);
      control.alterOffsets(kafka.isBuffered() ? movesForRollback() : rewindsForRollback());
      control.putConfig(ConfigUnwrapper.restore(plan.oldConfig(), now.config()).config());
    } else {
      control.putConfig(plan.oldConfig());
    }
  }

  /** If the journal cannot be read, the offsets stay, since a rewind could repeat records. */
  private Map<TopicPartition, Long> movesForRollback() {
    Optional<BufferedOffsets.Rollback> rollback;
    try {
      rollback = kafka.bufferedOffsets().map(offsets -> offsets.rollBackTo(change.offsets()));
    } catch (KafkaException e) {
      log.debug("The journal of {} cannot be read, so its offsets stay", plan.name());
      aboutCases =
          " Its journal could not be read, so the plain sink may lack records that were set aside: see sidetrack list.";
      return Map.of();
    }
    List<RecordAddress> ids = rollback.map(BufferedOffsets.Rollback::leftBehind).orElse(List.of());
    if (rollback.filter(BufferedOffsets.Rollback::readsCasesAgain).isPresent()) {
      aboutCases =
          " The plain sink reads records again that were set aside, so a replay of those would repeat them.";
    }
    if (!ids.isEmpty()) {
      aboutCases +=
          " The plain sink does not get these records, which were set aside, because a rewind would repeat others: %s. Save them with 'sidetrack export'."
              .formatted(CommaLists.joinFirst(IDS_SHOWN, ids));
    }
    return rollback.map(BufferedOffsets.Rollback::changes).orElse(Map.of());
  }

  /**
   * The plain sink gets every record that was set aside since the change, dead letters too, as it
   * would have without the change. If the journal cannot be read, everything since the change is
   * repeated instead.
   */
  private Map<TopicPartition, Long> rewindsForRollback() {
    Map<TopicPartition, Long> start = change.offsets();
    try {
      return kafka.rewindTo(open -> WrappedStartCheck.isAtOrAfter(start, open)).changes();
    } catch (KafkaException e) {
      log.debug("The journal of {} cannot be read, so it goes back to where it was", plan.name());
      return start;
    }
  }

  private ConnectorResult result(Outcome outcome, String detail) {
    return new ConnectorResult(plan, outcome, detail);
  }
}
