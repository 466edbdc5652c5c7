package io.sidetrack.connect.cli.fleet;

import io.sidetrack.connect.cli.fleet.ConnectorControl.Condition;
import io.sidetrack.connect.cli.fleet.ConnectorResult.Outcome;
import io.sidetrack.connect.cli.wrap.WorkerSettings;
import io.sidetrack.connect.rest.ConnectorInfo;
import io.sidetrack.connect.rest.ConnectorInfo.State;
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
 */
final class ConnectorSwitcher {
  private static final Logger log = LoggerFactory.getLogger(ConnectorSwitcher.class);
  private static final String ADVICE_ON_TOPICS = "Retire its topics with 'sidetrack forget'.";

  private final ConnectorPlan plan;
  private final ConnectorControl control;
  private final ConnectorInKafka kafka;
  private final StateDirectory saved;
  private final WorkerSettings worker;
  private UnfinishedChange change;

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
   * topic, it would skip the records that come during the stop, so such offsets are set for it.
   */
  private void stopPlainSinkAndNotePositions() {
    boolean mayLackOffsets =
        change.state() == State.RUNNING && worker.startsAtTheEnd(plan.oldConfig());
    if (mayLackOffsets && change.positions().isEmpty()) {
      note(change.startingAt(kafka.cluster().lastStableOffsets(kafka.sourcePartitions()), 0));
    }
    control.stop();
    if (mayLackOffsets) {
      control.awaitNoConsumers(kafka);
      Map<TopicPartition, Long> uncommitted = change.offsets();
      uncommitted.keySet().removeAll(kafka.commits().keySet());
      control.alterOffsets(uncommitted);
    }
    note(change.startingAt(kafka.positions(), kafka.lastDeliveryAt()));
  }

  private void note(UnfinishedChange updated) {
    change = updated;
    saved.update(plan.name(), updated);
  }

  private String unwrap() {
    control.stop();
    if (plan.connector().isWrapped()) {
      control.awaitNoConsumers(kafka);
      control.alterOffsets(UnwrapRewriter.requireCompleteRewind(kafka).rewinds());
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
      return result(Outcome.ROLLED_BACK, leftTopics ? cause + ' ' + ADVICE_ON_TOPICS : cause);
    } catch (KafkaException e) {
      return result(
          Outcome.ROLLED_BACK,
          cause + " It does not run with its old config either. " + KafkaClusters.describe(e));
    }
  }

  private void putOldConfigBack(ConnectorInfo now) {
    if (!now.config().equals(plan.change().config())) {
      throw new ConnectException("Someone else has changed its config.");
    }
    control.stop();
    if (now.isWrapped()) {
      control.awaitNoConsumers(kafka);
      control.alterOffsets(rewindsForRollback());
    }
    control.putConfig(plan.oldConfig());
  }

  /**
   * The plain sink gets every record that was set aside since the change, dead letters too, as it
   * would have without the change. If the journal cannot be read, everything since the change is
   * repeated instead.
   */
  private Map<TopicPartition, Long> rewindsForRollback() {
    Map<TopicPartition, Long> start = change.offsets();
    try {
      return kafka
          .offsetsForPlainSink(open -> WrappedStartCheck.isAtOrAfter(start, open))
          .rewinds();
    } catch (KafkaException e) {
      log.debug("The journal of {} cannot be read, so it goes back to where it was", plan.name());
      return start;
    }
  }

  private ConnectorResult result(Outcome outcome, String detail) {
    return new ConnectorResult(plan, outcome, detail);
  }
}
