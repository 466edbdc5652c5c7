package io.sidetrack.connect.cli.fleet;

import io.sidetrack.connect.cli.wrap.ConfigUnwrapper;
import io.sidetrack.connect.cli.wrap.PlainSinkOffsets;
import io.sidetrack.connect.cli.wrap.RewriteResult;
import io.sidetrack.connect.rest.ConnectorInfo;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.connect.errors.ConnectException;

/**
 * Gives a wrapped connector the config that it had before {@code wrap}, with its {@code errors.*}
 * keys. If that config was not saved, or the wrapped one has been edited since, the plain config is
 * derived from the wrapped one.
 */
final class UnwrapRewriter implements ConfigRewriter {
  private final StateDirectory saved;
  private final KafkaClusters clusters;

  UnwrapRewriter(StateDirectory saved, KafkaClusters clusters) {
    this.saved = saved;
    this.clusters = clusters;
  }

  @Override
  public Direction direction() {
    return Direction.UNWRAP;
  }

  @Override
  public RewriteResult rewrite(ConnectorInfo connector) {
    RewriteResult plain =
        saved
            .configBefore(Direction.WRAP, connector)
            .map(before -> ConfigUnwrapper.restore(before, connector.config()))
            .orElseGet(() -> ConfigUnwrapper.unwrap(connector.config()));
    List<String> notes = new ArrayList<>(plain.notes());
    try (ConnectorInKafka kafka = clusters.open(connector.config())) {
      notes.addAll(requireNoObstacle(kafka).notes());
    }
    return new RewriteResult(plain.config(), notes);
  }

  /** Throws if the plain sink would never get a record that is on its way, or would stop at one. */
  static PlainSinkOffsets requireNoObstacle(ConnectorInKafka kafka) {
    PlainSinkOffsets offsets = kafka.offsetsForPlainSink();
    offsets
        .obstacle()
        .ifPresent(
            obstacle -> {
              throw new ConnectException(obstacle);
            });
    return offsets;
  }
}
