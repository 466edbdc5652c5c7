package io.sidetrack.connect.cli.fleet;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.rest.ConnectorInfo;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/**
 * What a later run needs to know about a change that has begun and not ended. Neither Connect nor
 * Kafka remembers these things once the connector has been stopped, or has run wrapped.
 *
 * @param state the state in which the connector is to be left
 * @param positions the first record of each partition that the plain sink had not read
 * @param lastDeliveryAt the journal's last delivery before the change, or 0
 */
record UnfinishedChange(
    Direction direction,
    ConnectorInfo.State state,
    List<RecordAddress> positions,
    long lastDeliveryAt) {

  static UnfinishedChange of(Direction direction, ConnectorInfo.State state) {
    return new UnfinishedChange(direction, state, List.of(), 0);
  }

  UnfinishedChange withState(ConnectorInfo.State newState) {
    return new UnfinishedChange(direction, newState, positions, lastDeliveryAt);
  }

  UnfinishedChange startingAt(Map<TopicPartition, Long> offsets, long deliveredAt) {
    return new UnfinishedChange(
        direction,
        state,
        offsets.entrySet().stream()
            .map(at -> new RecordAddress(at.getKey(), at.getValue()))
            .toList(),
        deliveredAt);
  }

  Map<TopicPartition, Long> offsets() {
    Map<TopicPartition, Long> offsets = new HashMap<>();
    positions.forEach(position -> offsets.put(position.topicPartition(), position.offset()));
    return offsets;
  }
}
