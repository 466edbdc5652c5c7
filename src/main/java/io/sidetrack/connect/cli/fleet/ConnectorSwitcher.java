package io.sidetrack.connect.cli.fleet;

import io.sidetrack.connect.cli.fleet.ConnectorControl.Condition;
import io.sidetrack.connect.cli.fleet.ConnectorResult.Outcome;
import io.sidetrack.connect.cli.wrap.ConnectorKeys;
import io.sidetrack.connect.cli.wrap.WorkerSettings;
import io.sidetrack.connect.rest.ConnectorInfo;
import io.sidetrack.connect.rest.ConnectorInfo.State;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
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
  private static final String OFFSET_RESET = "auto.offset.reset";

  private final ConnectorPlan plan;
  private final Direction direction;
  private final State state;
  private final ConnectorControl control;
  private final ConnectorInKafka kafka;
  private final WorkerSettings worker;

  /** It is null until a wrapped config is about to be put. */
  private @Nullable WrappedStartCheck startCheck;

  /**
   * @param state the state in which to leave the connector: RUNNING, PAUSED or STOPPED
   */
  ConnectorSwitcher(
      ConnectorPlan plan,
      Direction direction,
      State state,
      ConnectorControl control,
      ConnectorInKafka kafka,
      WorkerSettings worker) {
    this.plan = plan;
    this.direction = direction;
    this.state = state;
    this.control = control;
    this.kafka = kafka;
    this.worker = worker;
  }

  ConnectorResult changeOrRollBack() {
    try {
      String seen = direction == Direction.WRAP ? wrap() : unwrap();
      return result(
          Outcome.CHANGED,
          state == State.RUNNING ? seen : "It is still " + state + ", so it has not been tried.");
    } catch (KafkaException failure) {
      log.debug("Rolling {} back after a {}", plan.name(), failure.getClass().getSimpleName());
      return rollBack(KafkaClusters.describe(failure));
    }
  }

  private String wrap() {
    Map<TopicPartition, Long> uncommitted = new HashMap<>();
    if (startsAtTheEnd()) {
      uncommitted.putAll(kafka.cluster().lastStableOffsets(kafka.sourcePartitions()));
    }
    control.stop();
    if (!uncommitted.isEmpty()) {
      control.awaitNoConsumers(kafka);
      uncommitted.keySet().removeAll(kafka.commits().keySet());
      control.alterOffsets(uncommitted);
    }
    WrappedStartCheck check = new WrappedStartCheck(kafka);
    startCheck = check;
    control.putConfig(plan.change().config());
    control.requestState(state);
    control.awaitState(state, check);
    return check.summary();
  }

  /**
   * A task that has had no record has committed nothing. If its successor starts at the end of the
   * topic, it would skip the records that come during the stop, so such offsets are set for it.
   */
  private boolean startsAtTheEnd() {
    String reset =
        plan.oldConfig()
            .getOrDefault(
                ConnectorKeys.CONSUMER_OVERRIDE + OFFSET_RESET,
                ConnectorKeys.value(worker.settings(), "consumer." + OFFSET_RESET));
    return reset.strip().equalsIgnoreCase("latest") && state == State.RUNNING;
  }

  private String unwrap() {
    control.stop();
    if (plan.connector().isWrapped()) {
      control.awaitNoConsumers(kafka);
      control.alterOffsets(UnwrapRewriter.requireCompleteRewind(kafka).rewinds());
    }
    control.putConfig(plan.change().config());
    control.requestState(state);
    control.awaitState(
        state,
        () -> Condition.unless(kafka.hasConsumers(), "no task has joined its consumer group"));
    return "It runs. " + ADVICE_ON_TOPICS;
  }

  private ConnectorResult rollBack(String cause) {
    try {
      ConnectorInfo now = control.read();
      if (!now.config().equals(plan.oldConfig())) {
        control.stop();
        if (now.isWrapped()) {
          control.awaitNoConsumers(kafka);
          control.alterOffsets(rewindsForRollback());
        }
        control.putConfig(plan.oldConfig());
      }
      control.requestState(state);
    } catch (KafkaException e) {
      return result(
          Outcome.UNFINISHED,
          "%s The old config could not be put back, and the connector may be STOPPED. %s Run this command again."
              .formatted(cause, KafkaClusters.describe(e)));
    }
    try {
      control.awaitState(state, Optional::empty);
      return result(
          Outcome.ROLLED_BACK, cause + (startCheck == null ? "" : ' ' + ADVICE_ON_TOPICS));
    } catch (KafkaException e) {
      return result(
          Outcome.ROLLED_BACK,
          cause + " It does not run with its old config either. " + KafkaClusters.describe(e));
    }
  }

  /**
   * The plain sink gets every record that the wrapped connector set aside, dead letters too, as it
   * would have without the change. If the journal cannot be read, everything since the change is
   * repeated instead.
   */
  private Map<TopicPartition, Long> rewindsForRollback() {
    WrappedStartCheck check = startCheck;
    try {
      return kafka.offsetsForPlainSink(dead -> check != null && check.isNew(dead)).rewinds();
    } catch (KafkaException e) {
      if (check == null || plan.connector().isWrapped()) {
        throw e;
      }
      log.debug("The journal of {} cannot be read, so it goes back to where it was", plan.name());
      return check.positionsAtStart();
    }
  }

  private ConnectorResult result(Outcome outcome, String detail) {
    return new ConnectorResult(plan, outcome, detail);
  }
}
