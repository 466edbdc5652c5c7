package io.sidetrack.connect.cli.fleet;

import io.sidetrack.connect.cli.fleet.ConnectorPlan.Action;
import io.sidetrack.connect.cli.fleet.ConnectorResult.Outcome;
import io.sidetrack.connect.cli.wrap.WorkerSettings;
import io.sidetrack.connect.rest.ConnectRestClient;
import io.sidetrack.connect.rest.ConnectorInfo;
import io.sidetrack.connect.rest.ConnectorInfo.State;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/**
 * Carries out a plan, one connector at a time. It ends early if the fault seems to be the
 * cluster's, because each further attempt would stop a healthy connector for nothing.
 */
final class PlanApplier {
  private static final int MAX_ROLLBACKS_IN_A_ROW = 3;

  private final ConnectRestClient connect;
  private final KafkaClusters clusters;
  private final StateDirectory saved;
  private final WorkerSettings worker;
  private final Duration timeout;
  private final FleetPrinter printer;
  private int rollbacksInARow;
  private @Nullable String endedBecause;

  PlanApplier(
      ConnectRestClient connect,
      KafkaClusters clusters,
      StateDirectory saved,
      WorkerSettings worker,
      Duration timeout,
      FleetPrinter printer) {
    this.connect = connect;
    this.clusters = clusters;
    this.saved = saved;
    this.worker = worker;
    this.timeout = timeout;
    this.printer = printer;
  }

  /** Returns a result for each plan, sorted by name. */
  List<ConnectorResult> apply(
      List<ConnectorPlan> plans, Direction direction, BooleanSupplier interrupted) {
    // A connector that an earlier run left stopped goes first.
    List<ConnectorPlan> inTurn = new ArrayList<>(plans);
    inTurn.sort(Comparator.comparing(plan -> saved.unfinishedChange(plan.name()).isEmpty()));
    List<ConnectorResult> results = new ArrayList<>();
    for (ConnectorPlan plan : inTurn) {
      if (interrupted.getAsBoolean()) {
        endedBecause = "The command was interrupted. Run it again.";
      }
      if (plan.action() != Action.CHANGE) {
        results.add(restoreState(plan));
      } else if (endedBecause != null) {
        results.add(new ConnectorResult(plan, Outcome.NOT_TRIED, endedBecause));
      } else {
        printer.note(plan.name() + ": stopping...");
        ConnectorResult result = change(plan, direction);
        printer.printProgress(result, direction);
        decideWhetherToGoOn(result);
        results.add(result);
      }
    }
    results.sort(Comparator.comparing(result -> result.plan().name()));
    return results;
  }

  private void decideWhetherToGoOn(ConnectorResult last) {
    rollbacksInARow = last.outcome() == Outcome.ROLLED_BACK ? rollbacksInARow + 1 : 0;
    if (last.outcome() == Outcome.UNFINISHED) {
      endedBecause = "The change of " + last.plan().name() + " has to be finished first.";
    } else if (rollbacksInARow == MAX_ROLLBACKS_IN_A_ROW) {
      endedBecause =
          "%d connectors in a row were rolled back. Mend the cause, or name the others."
              .formatted(rollbacksInARow);
    }
  }

  private ConnectorResult change(ConnectorPlan plan, Direction direction) {
    ConnectorControl control = new ConnectorControl(connect, plan.name(), timeout);
    try (ConnectorInKafka kafka = clusters.open(plan.wrappedConfig().orElseThrow())) {
      ConnectorInfo now = control.read();
      if (!now.config().equals(plan.connector().config())) {
        return new ConnectorResult(
            plan,
            Outcome.REFUSED,
            "Its config was changed after the plan was made. Run this again.");
      }
      State state = TargetStates.of(now, saved);
      // What an interrupted run noted still holds, unless the old config has run since.
      boolean isContinued = direction.isReachedBy(now) || now.state() == State.STOPPED;
      UnfinishedChange change =
          saved
              .unfinishedChange(plan.name())
              .filter(earlier -> isContinued && earlier.direction() == direction)
              .map(earlier -> earlier.withState(state))
              .orElse(UnfinishedChange.of(direction, state));
      saved.begin(plan, change);
      ConnectorResult result =
          new ConnectorSwitcher(plan, change, control, kafka, saved, worker).changeOrRollBack();
      if (result.outcome() != Outcome.UNFINISHED) {
        saved.end(plan.name());
      }
      return result;
    } catch (KafkaException e) {
      return new ConnectorResult(plan, Outcome.REFUSED, KafkaClusters.describe(e));
    }
  }

  /**
   * A connector that is not to be changed may still be stopped from an interrupted run. If that run
   * had put the new config, its note is kept, so that a later run still checks the connector.
   */
  private ConnectorResult restoreState(ConnectorPlan plan) {
    ConnectorResult result = ConnectorResult.of(plan);
    UnfinishedChange change = saved.unfinishedChange(plan.name()).orElse(null);
    if (change == null) {
      return result;
    }
    try {
      ConnectorControl control = new ConnectorControl(connect, plan.name(), timeout);
      ConnectorInfo now = control.read();
      control.requestState(TargetStates.of(now, saved));
      if (saved.configBefore(change.direction(), now).isPresent()) {
        return new ConnectorResult(
            plan,
            Outcome.UNFINISHED,
            "%s An interrupted %s has put its new config, which is not checked yet."
                .formatted(result.detail(), change.direction()));
      }
      saved.end(plan.name());
      return result;
    } catch (KafkaException e) {
      return new ConnectorResult(plan, Outcome.UNFINISHED, KafkaClusters.describe(e));
    }
  }
}
