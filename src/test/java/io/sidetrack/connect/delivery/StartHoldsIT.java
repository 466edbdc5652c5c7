package io.sidetrack.connect.delivery;

import static io.sidetrack.connect.letter.event.Event.Type.HOLD_BEGAN;
import static io.sidetrack.connect.letter.event.Event.Type.HOLD_ENDED;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.event.HoldEvents;
import io.sidetrack.connect.letter.journal.Hold;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.JournalSerde;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.Database;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.TcpRelay;
import io.sidetrack.connect.rig.Unchecked;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.junit.jupiter.api.Test;

/** A task that cannot get going holds and says so, although no record waits. */
@OnRig
class StartHoldsIT {
  @Test
  void aWrongDatabasePasswordIsAHoldUntilTheSinkStarts(Sandbox box) {
    Database database = box.database();
    String topic = box.topic("orders", 1);
    Order.createTable(database, topic);
    database.changePassword("rotated");
    DeployedConnector sink = box.deploy(box.wrap(ConnectorConfigs.debezium(database, topic)));
    box.mostlyWaitFromHere();

    sink.awaitEvent(HOLD_BEGAN);
    sink.await().until(() -> hold(box, sink), hold -> hold != null && hold.code().equals("28P01"));
    sink.await().until(() -> entryTypes(box, sink).contains(JournalEntry.Checkpoint.class));
    assertThat(entryTypes(box, sink))
        .filteredOn(type -> type != JournalEntry.Claim.class && type != JournalEntry.Fence.class)
        .startsWith(JournalEntry.HoldEntry.class);

    database.changePassword(database.password());
    assertThat(sink.awaitEvent(HOLD_ENDED).detail()).isEqualTo("the sink has started");
    sink.await().until(() -> hold(box, sink) == null);
    box.kafka().send(Order.good(1).record(topic));
    sink.awaitNoLag(topic);
    assertThat(database.count(topic)).isEqualTo(1);
    assertThat(sink.events(HOLD_BEGAN)).hasSize(1);
    assertThat(sink.log()).doesNotContain(database.password());
  }

  @Test
  void aSourceTopicThatDoesNotExistIsAHoldUntilItDoes(Sandbox box) {
    String topic = box.name("later");
    DeployedConnector sink = box.deploy(box.wrap(new PickySink().config(topic)));
    box.mostlyWaitFromHere();

    Event began = sink.awaitEvent(HOLD_BEGAN);
    assertThat(began.topic()).isEqualTo(topic);
    assertThat(began.cause().code()).isEqualTo(HoldEvents.MISSING_TOPIC);
    assertThat(sink.await().until(() -> hold(box, sink), Objects::nonNull).error()).contains(topic);

    box.topic("later", 1);
    sink.awaitEvent(HOLD_ENDED);
    sink.await().until(() -> hold(box, sink) == null);
    box.kafka().send(KafkaTestClient.record(topic, "k", "v"));
    sink.awaitNoLag(topic);
  }

  @Test
  void aTaskThatCannotReachKafkaShowsItInItsCommitAndWritesItsEventsLater(Sandbox box) {
    String topic = box.topic("orders", 1);
    URI broker = URI.create("kafka://" + box.broker().bootstrapServers());
    TcpRelay relay =
        box.own(new TcpRelay(new InetSocketAddress(broker.getHost(), broker.getPort())));
    relay.cut();
    Map<String, String> config = box.wrap(new PickySink().config(topic));
    config.put("sidetrack.kafka.bootstrap.servers", relay.address());
    config.put("sidetrack.kafka.default.api.timeout.ms", "3000");
    DeployedConnector sink = box.deploy(config);
    box.mostlyWaitFromHere();

    sink.await().until(() -> commitMetadata(box, sink).startsWith("[sidetrack:held:"));
    relay.restore();

    assertThat(sink.awaitEvent(HOLD_BEGAN).cause().code()).isEqualTo(HoldEvents.KAFKA);
    sink.awaitEvent(HOLD_ENDED);
    box.kafka().send(KafkaTestClient.record(topic, "k", "v"));
    sink.awaitNoLag(topic);
    sink.await().until(() -> hold(box, sink) == null);
  }

  private static String commitMetadata(Sandbox box, DeployedConnector sink) {
    var offsets = box.kafka().admin().listConsumerGroupOffsets(sink.group());
    return Unchecked.get(offsets.partitionsToOffsetAndMetadata()::get).values().stream()
        .map(OffsetAndMetadata::metadata)
        .toList()
        .toString();
  }

  /** The hold of the connector's only partition, or null. */
  private static Hold hold(Sandbox box, DeployedConnector sink) {
    Hold last = null;
    for (JournalEntry entry : journal(box, sink)) {
      last = entry instanceof JournalEntry.HoldEntry holding ? holding.hold() : last;
    }
    return last;
  }

  private static List<Class<?>> entryTypes(Sandbox box, DeployedConnector sink) {
    return journal(box, sink).stream().<Class<?>>map(Object::getClass).toList();
  }

  private static List<JournalEntry> journal(Sandbox box, DeployedConnector sink) {
    String topic = sink.name() + "-journal";
    if (box.kafka().count(topic) == 0) {
      return List.of();
    }
    return box.kafka().read(topic).stream()
        .map(record -> JournalSerde.read(RecordBytes.of(record), source -> true))
        .filter(Objects::nonNull)
        .toList();
  }
}
