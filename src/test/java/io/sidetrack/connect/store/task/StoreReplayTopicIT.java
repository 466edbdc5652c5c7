package io.sidetrack.connect.store.task;

import static io.sidetrack.connect.store.task.StoreFixture.failureText;
import static io.sidetrack.connect.store.task.StoreFixture.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.delivery.port.StateStore.OutgoingRecord;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.record.FailedRecordSerde;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Ports;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.Wait;
import io.sidetrack.connect.store.check.TopicRequirement;
import io.sidetrack.connect.store.layout.TopicLayout;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.store.tools.JournalLocator;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What a store does only in buffered mode, on a real broker. */
@OnRig
class StoreReplayTopicIT {
  private Sandbox box;
  private StoreFixture f;
  private TopicLayout layout;
  private TopicPartition replay;

  @BeforeEach
  void setUp(Sandbox sandbox) {
    box = sandbox;
    f = new StoreFixture(sandbox);
    layout =
        new TopicLayout(
            f.prefix, 1, f.prefix + "-${topic}", f.prefix + "-events", 2, (short) -1, null, true);
    replay = new TopicPartition(layout.replayTopic(), 1);
  }

  @Test
  void theReplayTopicExistsBeforeTheFirstPollAndServesAsASource() {
    box.kafka().alterTopic(f.source.topic(), "max.message.bytes", "5000000");
    KafkaStateStore caseOwner = store(Map.of());
    caseOwner.provisionBeforeFirstPoll();

    ClusterClient cluster = f.cluster();
    assertThat(cluster.partitionsOf(replay.topic())).hasSize(2);
    assertThat(TopicRequirement.maxMessageBytesOf(cluster.awaitTopicConfig(replay.topic())))
        .isEqualTo(10_000_000 + FailedRecordSerde.DEFAULT_HEADER_BYTES);
    ConnectorDescription description =
        JournalLocator.readConnectorDescription(cluster, layout.journalTopic()).orElseThrow();
    assertThat(description.replayTopic()).isEqualTo(replay.topic());
    assertThat(description.topics()).containsExactly(f.source.topic());

    KafkaStateStore replayOwner = store(Map.of());
    assertThat(get(replayOwner.provisionTopics(replay)))
        .isEqualTo(cluster.awaitTopic(replay.topic()).topicId().toString());
    assertThat(cluster.listTopics()).doesNotContain(description.dlqTopicOf(replay.topic()));

    assertThat(
            get(
                caseOwner.writeFailedRecords(
                    f.source, f.outgoingRecords(OutgoingRecord.REPLAY_TOPIC, 1))))
        .containsExactly(new RecordAddress(replay.topic(), description.partitionOf(f.source), 0));
    JournalEntry answer = new JournalEntry.AttemptEntry(replay, 1, 0, null);
    caseOwner.followJournal(replay);
    get(replayOwner.writeJournal(List.of(answer)));
    assertThat(StoreFixture.collect(1, () -> caseOwner.pollJournal(Duration.ofMillis(100))))
        .containsExactly(answer);
  }

  @Test
  void anAutoCreatedReplayTopicIsUsedButAnotherApplicationsIsNot() {
    box.kafka().createTopic(replay.topic(), 2, Map.of());
    box.kafka().send(KafkaTestClient.record(replay.topic(), "k", "someone else's"));
    assertThat(failureText(store(Map.of()).provisionTopics(f.source)))
        .contains(replay.topic() + " holds records that Sidetrack did not write")
        .contains("another sidetrack.topic.prefix");

    box.kafka().deleteTopic(replay.topic());
    box.kafka().createTopic(replay.topic(), 1, Map.of());
    KafkaStateStore store = store(Map.of());
    assertThat(failureText(store.provisionTopics(f.source)))
        .contains("has 1 of the 2 partitions", "--alter --topic " + replay.topic())
        .doesNotContain("retention", "max.message.bytes");

    layout = layout.withPartitions(1);
    assertThat(get(store(Map.of()).provisionTopics(new TopicPartition(replay.topic(), 0))))
        .isNotEmpty();
  }

  @Test
  void anOffsetInAnOpenTransactionIsNeverTakenForNoOffset() {
    KafkaStateStore store = store(Map.of("default.api.timeout.ms", "3000"));
    Wait.patiently().ignoreExceptions().until(() -> get(store.provisionTopics(f.source)) != null);
    Map<String, Object> config = new HashMap<>(box.broker().clientSettings());
    config.put("transactional.id", box.name("sink-transaction"));
    try (var sink =
        new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer())) {
      sink.initTransactions();
      sink.beginTransaction();
      sink.sendOffsetsToTransaction(
          Map.of(f.source, new OffsetAndMetadata(7)),
          new ConsumerGroupMetadata("connect-" + f.prefix));
      Wait.patiently()
          .until(() -> failureText(store.committedOffsets()).contains("An open transaction"));
      sink.commitTransaction();
    }

    Wait.patiently()
        .ignoreExceptions()
        .until(() -> get(store.committedOffsets()).get(f.source).offset() == 7);
  }

  @Test
  void aSinksGroupGetsFirstOffsetsOnlyWhereItHasNoneAndOnlyWithoutMembers() {
    String topic = f.source.topic();
    KafkaStateStore store = store(Map.of());
    String group = box.name("coord");
    box.kafka().send(KafkaTestClient.record(topic, "k", "earlier"));
    Map<TopicPartition, Long> firstEnds = box.kafka().endOffsets(topic);
    try (var member =
        box.kafka()
            .consumer(
                Map.of(
                    "group.id",
                    group,
                    "auto.offset.reset",
                    "earliest",
                    "enable.auto.commit",
                    false))) {
      member.subscribe(List.of(topic));
      Wait.patiently().until(() -> !member.poll(Duration.ofMillis(100)).isEmpty());
      store.giveGroupFirstOffsets(group, topic);
      assertThat(box.kafka().committed(group)).isEmpty();
    }

    store.giveGroupFirstOffsets(group, topic);
    box.kafka().send(KafkaTestClient.record(topic, "k", "later"));
    store.giveGroupFirstOffsets(group, topic);
    store.giveGroupFirstOffsets(group, box.name("missing"));

    assertThat(box.kafka().committed(group)).isEqualTo(firstEnds);
  }

  @Test
  void neitherStepOfTheStartThrowsWhenKafkaIsDown() {
    KafkaStateStore store =
        store(
            Map.of(
                "bootstrap.servers", "127.0.0.1:" + Ports.free(), "default.api.timeout.ms", "200"));

    store.provisionBeforeFirstPoll();
    store.giveGroupFirstOffsets(box.name("coord"), f.source.topic());

    assertThat(box.kafka().exists(replay.topic())).isFalse();
  }

  private KafkaStateStore store(Map<String, String> clientOverrides) {
    Map<String, String> client = new HashMap<>(box.broker().clientSettings());
    client.putAll(clientOverrides);
    return box.own(
        new KafkaStateStore(
            new StoreSettings(
                f.prefix,
                0,
                "connect-" + f.prefix,
                List.of(f.source.topic(), replay.topic()),
                null,
                "none",
                Map.of(),
                client,
                layout,
                FailedRecordSerde.DEFAULT_HEADER_BYTES)));
  }
}
