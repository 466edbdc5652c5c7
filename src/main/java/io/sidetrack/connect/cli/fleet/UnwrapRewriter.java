package io.sidetrack.connect.cli.fleet;

import io.sidetrack.connect.cli.wrap.ConfigUnwrapper;
import io.sidetrack.connect.cli.wrap.RewriteResult;
import io.sidetrack.connect.cli.wrap.UnwrapOffsets;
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
            .map(
                before ->
                    new RewriteResult(before, List.of("Took the config that was saved by wrap.")))
            .orElseGet(() -> ConfigUnwrapper.unwrap(connector.config()));
    List<String> notes = new ArrayList<>(plain.notes());
    try (ConnectorInKafka kafka = clusters.open(connector.config())) {
      notes.addAll(requireCompleteRewind(kafka).notes());
    }
    return new RewriteResult(plain.config(), notes);
  }

  /** Throws if the plain sink would never get a record that is retrying or waiting. */
  static UnwrapOffsets requireCompleteRewind(ConnectorInKafka kafka) {
    UnwrapOffsets offsets = kafka.offsetsForPlainSink(UnwrapOffsets::isRetryingOrWaiting);
    if (!offsets.coversAllRetryingAndWaiting()) {
      throw new ConnectException(
          "Only Sidetrack's topics hold these records, so the plain sink would never get them: %s. Wait until they are delivered, or export and discard them."
              .formatted(offsets.unreachableIds()));
    }
    return offsets;
  }
}
