package io.sidetrack.connect.store.task;

import static io.sidetrack.connect.store.task.StoreFixture.failure;
import static io.sidetrack.connect.store.task.StoreFixture.failureText;
import static io.sidetrack.connect.store.task.StoreFixture.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.delivery.port.StateStore.OutgoingRecord;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.letter.record.FailedRecordSerde;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.store.layout.TopicLayout;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.store.tools.JournalLocator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.ConnectException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** How a store makes and checks its topics, on a real broker. */
@OnRig
class StoreTopicsIT {
  private static final Map<String, String> FIT =
      Map.of("retention.ms", "-1", "max.message.bytes", "2000000");

  private Sandbox box;
  private StoreFixture f;

  @BeforeEach
  void setUp(Sandbox sandbox) {
    box = sandbox;
    f = new StoreFixture(sandbox);
  }

  @Test
  void racingTasksMakeOneSetOfTopicsThatToolsFind() {
    TopicLayout layout = f.layout.withPartitions(3);
    List<Future<String>> ids =
        Stream.generate(() -> f.store(layout).provisionTopics(f.source)).limit(3).toList();
    ClusterClient cluster = f.cluster();

    assertThat(ids)
        .extracting(StoreFixture::get)
        .containsOnly(cluster.describeTopic(f.source.topic()).orElseThrow().topicId().toString());
    for (NewTopic topic :
        layout.newTopics(
            List.of(),
            TopicLayout.DEFAULT_MAX_MESSAGE_BYTES,
            FailedRecordSerde.DEFAULT_HEADER_BYTES)) {
      Config config = cluster.topicConfig(topic.name()).orElseThrow();
      topic.configs().forEach((key, value) -> assertThat(config.get(key).value()).isEqualTo(value));
      assertThat(cluster.partitionsOf(topic.name())).hasSize(topic.numPartitions());
    }
    assertThat(JournalLocator.readConnectorDescription(cluster, layout.journalTopic()))
        .contains(f.settings(f.prefix, layout, Map.of()).toConnectorDescription());
  }

  @Test
  void racingTasksWithDifferentCountsAgreeOnOne() {
    List<KafkaStateStore> stores =
        List.of(f.store(f.layout.withPartitions(2)), f.store(f.layout.withPartitions(3)));
    f.layout
        .withPartitions(3)
        .newTopics(List.of(), TopicLayout.DEFAULT_MAX_MESSAGE_BYTES, 2048)
        .forEach(topic -> box.kafka().createTopic(topic.name(), 3, topic.configs()));
    stores.stream()
        .map(store -> store.provisionTopics(f.source))
        .toList()
        .forEach(StoreFixture::get);
    ConnectorDescription description =
        JournalLocator.readConnectorDescription(f.cluster(), f.layout.journalTopic()).orElseThrow();

    for (int i = 0; i < 6; i++) {
      TopicPartition source = new TopicPartition(f.source.topic(), i);
      for (KafkaStateStore store : stores) {
        assertThat(
                get(store.writeFailedRecords(source, f.outgoingRecords(1, 1))).get(0).partition())
            .isEqualTo(description.partitionOf(source));
      }
    }
  }

  @Test
  void tasksThatOnlyWriteHoldsNeverUndoTheDescriptionOfOneThatRuns() {
    List<Future<?>> calls =
        List.of(
            f.store(f.layout).writeJournal(List.of()),
            f.store(f.layout).provisionTopics(f.source),
            f.store(f.layout).writeEvents(List.of()),
            f.store(f.layout).writeJournal(List.of()));
    calls.forEach(StoreFixture::get);

    assertThat(JournalLocator.readConnectorDescription(f.cluster(), f.layout.journalTopic()))
        .contains(f.settings(f.prefix, f.layout, Map.of()).toConnectorDescription());
  }

  @Test
  void aHoldFixesNoPartitionCountThatTheRequestsTopicLacks() {
    box.kafka().createTopic(f.layout.retryTopic(1), 2, FIT);
    KafkaStateStore holding = f.store(f.layout.withPartitions(4));

    assertThat(failureText(holding.writeJournal(List.of()))).contains("not ready");
    get(holding.writeEvents(List.of(Event.builder(Event.Type.HOLD_BEGAN, 1, f.prefix, 0).build())));

    assertThat(box.kafka().count(f.layout.eventsTopic())).isEqualTo(1);
    assertThat(get(f.store(f.layout.withPartitions(2)).provisionTopics(f.source))).isNotEmpty();
  }

  @Test
  void theDescriptionKeepsItsPartitionsAndEveryRetryTopic() {
    KafkaStateStore first = f.prepared(TopicLayout.of(f.prefix, 3));
    List<RecordAddress> inThird = get(first.writeFailedRecords(f.source, f.outgoingRecords(3, 1)));
    get(first.writeJournal(StoreFixture.closedCaseEntries(f.source, 0, 12_000)));

    KafkaStateStore second = f.prepared(TopicLayout.of(f.prefix, 1).withPartitions(4));

    ConnectorDescription description =
        JournalLocator.readConnectorDescription(f.cluster(), f.layout.journalTopic()).orElseThrow();
    assertThat(description.partitions()).isEqualTo(1);
    assertThat(description.retryTopics()).isEqualTo(TopicLayout.of(f.prefix, 3).retryTopicNames());
    assertThat(StoreFixture.fetchAll(second, inThird).get(inThird.get(0))).isPresent();
  }

  @Test
  void wrongTopicsAreNamedTogetherAndPassOnceFixed() {
    String dlq = f.layout.dlqTopic();
    f.prepared();
    box.kafka().deleteTopic(dlq);
    box.kafka().createTopic(dlq, 1, Map.of("cleanup.policy", "compact"));
    box.kafka().alterTopic(f.layout.journalTopic(), "cleanup.policy", "delete");
    box.kafka().alterTopic(f.layout.journalTopic(), "min.compaction.lag.ms", "0");
    KafkaStateStore store = f.store(f.layout);

    assertThat(failureText(store.provisionTopics(f.source)))
        .contains(
            dlq + " is compacted",
            "less than sidetrack.topic.retention (unlimited)",
            "needs 1050636",
            "--alter --topic "
                + dlq
                + " --add-config cleanup.policy=delete,max.message.bytes=2099224,retention.ms=-1",
            "--alter --topic "
                + f.layout.journalTopic()
                + " --add-config cleanup.policy=compact,min.compaction.lag.ms=86400000");
    assertThat(failureText(store.writeFailedRecords(f.source, f.outgoingRecords(1, 1))))
        .contains("not ready");

    f.layout
        .newRetryOrDlqTopic(dlq, 0, 2048)
        .configs()
        .forEach((key, value) -> box.kafka().alterTopic(dlq, key, value));
    f.layout
        .newJournalTopic()
        .configs()
        .forEach((key, value) -> box.kafka().alterTopic(f.layout.journalTopic(), key, value));
    assertThat(get(store.provisionTopics(f.source))).isNotEmpty();
  }

  @Test
  void tooFewPartitionsForRequestsCanBeFixedInTheConfig() {
    box.kafka().createTopic(f.layout.retryTopic(1), 2, FIT);

    assertThat(failureText(f.store(f.layout.withPartitions(4)).provisionTopics(f.source)))
        .contains(
            "has 2 of the 4 partitions",
            "--alter --topic " + f.layout.retryTopic(1) + " --partitions 4");
    assertThat(get(f.store(f.layout.withPartitions(2)).provisionTopics(f.source))).isNotEmpty();
  }

  @Test
  void eachSourceGetsItsOwnDlqWhateverItsPartitions() {
    TopicPartition other = new TopicPartition(box.topic("refunds", 1), 0);
    box.kafka().createTopic(f.source.topic() + "-dlt", 1, FIT);
    KafkaStateStore store =
        f.prepared(
            new TopicLayout(
                f.prefix, 1, "${topic}-dlt", box.topic("events", 3), 5, (short) -1, null));
    get(store.provisionTopics(other));

    for (TopicPartition source : List.of(f.source, f.sibling, other)) {
      assertThat(
              get(store.writeFailedRecords(source, f.outgoingRecords(OutgoingRecord.DLQ, 1)))
                  .get(0)
                  .topic())
          .isEqualTo(source.topic() + "-dlt");
    }
    get(store.writeEvents(List.of(Event.builder(Event.Type.FLOOD, 1, f.prefix, 0).build())));
    assertThat(box.kafka().count(box.name("events"))).isEqualTo(1);
  }

  @Test
  void anotherConnectorsJournalStopsTheTask() {
    f.prepared();
    KafkaStateStore intruder =
        box.own(new KafkaStateStore(f.settings("other", f.layout, box.broker().clientSettings())));

    assertThat(failure(intruder.provisionTopics(f.source), ConnectException.class))
        .hasMessageContainingAll("belongs to connector " + f.prefix, "sidetrack.topic.prefix");
  }

  @Test
  void anotherApplicationsTopicIsNeitherUsedNorListed() {
    box.kafka().createTopic(f.layout.journalTopic(), 1, Map.of());
    box.kafka().send(KafkaTestClient.record(f.layout.journalTopic(), "description", "of a ledger"));

    assertThat(failureText(f.store(f.layout).provisionTopics(f.source)))
        .contains("is no Sidetrack journal");
    assertThat(JournalLocator.readConnectorDescription(f.cluster(), f.layout.journalTopic()))
        .isEmpty();
    assertThat(box.kafka().count(f.layout.journalTopic())).isEqualTo(1);
  }

  @Test
  void aClusterWithoutTheSourceIsLeftUntouched() {
    KafkaStateStore store = f.store(f.layout);

    assertThat(failureText(store.provisionTopics(new TopicPartition(box.name("absent"), 0))))
        .contains("has no topic " + box.name("absent"), "sidetrack.kafka.bootstrap.servers");
    assertThat(failureText(store.writeJournal(List.of()))).contains("has no topic");
    assertThat(failureText(store.writeEvents(List.of()))).contains("has no topic");
    assertThat(box.kafka().exists(f.layout.journalTopic())).isFalse();
  }

  @Test
  void aSubscriptionThatCoversItsOwnDlqStopsTheTask() {
    TopicLayout layout =
        new TopicLayout(f.prefix, 1, "${topic}-dlt", f.layout.eventsTopic(), 1, (short) -1, null);
    KafkaStateStore store =
        box.own(
            new KafkaStateStore(
                new StoreSettings(
                    f.prefix,
                    0,
                    "group",
                    List.of(),
                    f.source.topic() + ".*",
                    "key",
                    Map.of(),
                    box.broker().clientSettings(),
                    layout,
                    2048)));

    assertThat(failure(store.provisionTopics(f.source), ConnectException.class))
        .hasMessageContaining("its own topic " + f.source.topic() + "-dlt");
  }

  @Test
  void tooManyReplicasAreNamed() {
    TopicLayout layout =
        new TopicLayout(
            f.prefix, 1, f.layout.dlqTopic(), f.layout.eventsTopic(), 1, (short) 3, null);

    assertThat(failureText(f.store(layout).provisionTopics(f.source)))
        .contains("Lower sidetrack.topic.replication.factor", "--create --topic");
  }
}
