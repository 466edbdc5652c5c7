package io.sidetrack.connect.cli.fleet;

import io.sidetrack.connect.rest.ConnectorInfo;
import io.sidetrack.connect.rest.ConnectorInfo.State;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.connect.errors.ConnectException;

/** Works out the state that a connector is meant to have, which Connect's API does not give. */
final class TargetStates {
  private TargetStates() {}

  /**
   * Returns RUNNING, PAUSED or STOPPED. A connector that an interrupted run has stopped is meant to
   * have the state that it had before.
   *
   * @throws ConnectException if the connector's status does not tell
   */
  static State of(ConnectorInfo connector, StateDirectory saved) {
    Optional<State> beforeInterruption =
        saved.unfinishedChange(connector.name()).map(UnfinishedChange::state);
    if (connector.state() == State.STOPPED) {
      return beforeInterruption.orElse(State.STOPPED);
    }
    return Stream.concat(
            Stream.of(connector.state()), connector.tasks().stream().map(ConnectorInfo.Task::state))
        .filter(Set.of(State.RUNNING, State.PAUSED)::contains)
        .findFirst()
        .or(() -> beforeInterruption)
        .orElseThrow(
            () ->
                new ConnectException(
                    "Connect shows it as %s, which hides whether it is meant to run. Restart it, and run this again."
                        .formatted(connector.state())));
  }
}
