package io.sidetrack.connect.cli.fleet;

import io.sidetrack.connect.cli.wrap.RewriteResult;
import io.sidetrack.connect.rest.ConnectorInfo;

/** Works out the new config of a running connector. It changes nothing. */
interface ConfigRewriter {
  Direction direction();

  /**
   * Returns the new config, with a note on each choice.
   *
   * @throws org.apache.kafka.common.KafkaException with the reason, if the connector cannot be
   *     changed
   */
  RewriteResult rewrite(ConnectorInfo connector);

  /**
   * Throws, with the reason, if the connector's offsets or open cases make the change unsafe. It is
   * apart from {@link #rewrite} because it needs rights that {@code --setup} has yet to grant.
   */
  default void requireSafeOffsets(ConnectorInfo connector, ConnectorInKafka kafka) {}
}
