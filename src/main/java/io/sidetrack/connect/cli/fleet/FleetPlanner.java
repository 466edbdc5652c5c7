package io.sidetrack.connect.cli.fleet;

import io.sidetrack.connect.cli.fleet.ConnectorPlan.Action;
import io.sidetrack.connect.cli.wrap.ConnectorKeys;
import io.sidetrack.connect.cli.wrap.RewriteResult;
import io.sidetrack.connect.rest.ConnectRestClient;
import io.sidetrack.connect.rest.ConnectRestException;
import io.sidetrack.connect.rest.ConnectorInfo;
import io.sidetrack.connect.rest.ConnectorInfo.State;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides what to do with each connector, and changes nothing. The checks of topics and rights are
 * those of the worker's validation, because only the worker can resolve the connector's secrets.
 */
final class FleetPlanner {
  private static final Logger log = LoggerFactory.getLogger(FleetPlanner.class);

  private final ConnectRestClient connect;
  private final KafkaClusters clusters;
  private final StateDirectory saved;
  private final ConfigRewriter rewriter;

  FleetPlanner(
      ConnectRestClient connect,
      KafkaClusters clusters,
      StateDirectory saved,
      ConfigRewriter rewriter) {
    this.clusters = clusters;
    this.connect = connect;
    this.saved = saved;
    this.rewriter = rewriter;
  }

  /** Plans the change, and has the worker validate both the new config and the way back. */
  ConnectorPlan planAndValidate(ConnectorInfo connector) {
    ConnectorPlan plan = plan(connector);
    if (plan.action() == Action.CHANGE) {
      try {
        checkOffsets(plan);
        plan = validate(plan);
      } catch (KafkaException e) {
        plan = refuse(connector, e);
      }
    }
    boolean stateMatters =
        plan.action() == Action.CHANGE || saved.unfinishedChange(connector.name()).isPresent();
    return stateMatters ? explainState(plan) : plan;
  }

  /**
   * A new config that an interrupted run has already put is not validated, because a fault in it
   * calls for a rollback. Nor does a fault in a wrapped config stop {@code unwrap}, since that
   * fault may be the very reason to unwrap.
   */
  private ConnectorPlan validate(ConnectorPlan plan) {
    Map<String, String> config = plan.change().config();
    List<String> errors =
        config.equals(plan.connector().config()) ? List.of() : connect.validate(config);
    if (!errors.isEmpty()) {
      throw new ConfigException("The worker refuses the new config. " + String.join(" ", errors));
    }
    errors = connect.validate(plan.oldConfig());
    if (errors.isEmpty()) {
      return plan;
    }
    String noWayBack =
        "The worker refuses the old config, so it could not be put back. "
            + String.join(" ", errors);
    if (rewriter.direction() == Direction.WRAP) {
      throw new ConfigException(noWayBack);
    }
    return plan.withDetail(noWayBack);
  }

  private ConnectorPlan explainState(ConnectorPlan plan) {
    ConnectorInfo connector = plan.connector();
    State target;
    try {
      target = TargetStates.of(connector, saved);
    } catch (KafkaException e) {
      return plan.action() == Action.CHANGE ? refuse(connector, e) : plan;
    }
    if (connector.state() == State.STOPPED && target != State.STOPPED) {
      return plan.withDetail("An interrupted run stopped it, and it goes back to " + target + '.');
    }
    return target == State.RUNNING ? plan : plan.withDetail("It stays " + target + '.');
  }

  private void checkOffsets(ConnectorPlan plan) {
    try (ConnectorInKafka kafka = clusters.open(plan.wrappedConfig().orElseThrow())) {
      // On another cluster the journal would look empty, and its records would not be rewound to.
      if (connect.hasOffsets(plan.name()) && kafka.commits().isEmpty()) {
        throw new ConfigException(
            "Connect has offsets for it, but this command sees none in the group %s. Check that --worker-config, --command-config and --bootstrap-server lead to the connector's cluster, with the right to describe its topics."
                .formatted(kafka.settings().group()));
      }
      if (!rewriter.direction().isReachedBy(plan.connector())) {
        rewriter.requireSafeOffsets(plan.connector(), kafka);
      }
    }
  }

  ConnectorPlan plan(ConnectorInfo connector) {
    Direction direction = rewriter.direction();
    if (direction.isReachedBy(connector)) {
      return planToFinish(connector)
          .orElseGet(
              () ->
                  skip(
                      connector,
                      "It is " + (connector.isWrapped() ? "already " : "not ") + "wrapped."));
    }
    if (connector.type().equals("source")) {
      return skip(connector, "It is a source connector.");
    }
    if (isNotifier(connector)) {
      return skip(connector, "It is Sidetrack's notifier.");
    }
    try {
      RewriteResult change = rewriter.rewrite(connector);
      return new ConnectorPlan(connector, Action.CHANGE, "", connector.config(), change);
    } catch (KafkaException e) {
      return refuse(connector, e);
    }
  }

  /**
   * An interrupted run may have put the new config, and not yet seen the connector run with it. The
   * change is then made again from its start, since each of its steps can be repeated.
   */
  private Optional<ConnectorPlan> planToFinish(ConnectorInfo connector) {
    return saved
        .unfinishedChange(connector.name())
        .filter(unfinished -> unfinished.direction() == rewriter.direction())
        .flatMap(unfinished -> saved.configBefore(unfinished.direction(), connector))
        .map(
            oldConfig ->
                new ConnectorPlan(
                    connector,
                    Action.CHANGE,
                    "An earlier run was interrupted after it had put the new config.",
                    oldConfig,
                    new RewriteResult(connector.config(), List.of())));
  }

  static boolean isNotifier(ConnectorInfo connector) {
    return ConnectorKeys.value(connector.config(), ConnectorKeys.CONNECTOR_CLASS)
        .matches("(io\\.sidetrack\\.connect\\.)?NotifySink(Connector)?");
  }

  private static ConnectorPlan skip(ConnectorInfo connector, String reason) {
    log.debug("Skipping {}. {}", connector.name(), reason);
    return ConnectorPlan.unchanged(connector, Action.SKIP, reason);
  }

  /** A Connect that does not answer is no fault of one connector's, and ends the command. */
  private static ConnectorPlan refuse(ConnectorInfo connector, KafkaException e) {
    if (e instanceof ConnectRestException rest && rest.isUnanswered()) {
      throw rest;
    }
    log.debug("Refusing {} after a {}", connector.name(), e.getClass().getSimpleName());
    return ConnectorPlan.unchanged(connector, Action.REFUSE, KafkaClusters.describe(e));
  }
}
