package io.sidetrack.connect.cli.fleet;

import io.sidetrack.connect.cli.wrap.RewriteResult;
import io.sidetrack.connect.config.WrapperClass;
import io.sidetrack.connect.rest.ConnectorInfo;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What is to be done with one connector.
 *
 * @param connector the connector as it was when the plan was made
 * @param detail the reason for the action, or what the user should know of it
 * @param oldConfig the config to put back if the change fails. It differs from the connector's only
 *     if an interrupted run has already put the new config.
 * @param change the new config. Unless the action is {@code CHANGE}, it is the connector's own.
 */
record ConnectorPlan(
    ConnectorInfo connector,
    Action action,
    String detail,
    Map<String, String> oldConfig,
    RewriteResult change) {

  enum Action {
    CHANGE,
    /** The command does not apply to the connector, which is no cause for concern. */
    SKIP,
    /** A check failed, so the connector keeps its config. */
    REFUSE
  }

  static ConnectorPlan unchanged(ConnectorInfo connector, Action action, String reason) {
    return new ConnectorPlan(
        connector,
        action,
        reason,
        connector.config(),
        new RewriteResult(connector.config(), List.of()));
  }

  /** Returns this plan with one more sentence in its detail. */
  ConnectorPlan withDetail(String sentence) {
    return new ConnectorPlan(
        connector, action, (detail + ' ' + sentence).strip(), oldConfig, change);
  }

  String name() {
    return connector.name();
  }

  /** The old config or the new one, whichever is wrapped; empty if neither is. */
  Optional<Map<String, String>> wrappedConfig() {
    return Stream.of(change.config(), oldConfig).filter(WrapperClass::isNamedIn).findFirst();
  }

  /** Leaves out the configs, which may hold secrets. */
  @Override
  public String toString() {
    return "ConnectorPlan[" + name() + ", " + action + "]";
  }
}
