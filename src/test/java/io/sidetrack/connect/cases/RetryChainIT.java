package io.sidetrack.connect.cases;

import static io.sidetrack.connect.letter.journal.OpenCase.State.DEAD;
import static io.sidetrack.connect.letter.journal.OpenCase.State.RETRYING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.sidetrack.connect.cases.WitnessSinkFixture.SeenRecord;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.Database;
import io.sidetrack.connect.rig.DeadLetterChecks;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.Unchecked;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.junit.jupiter.api.Test;

/** A record's way through the retry topics. */
@OnRig
class RetryChainIT {
  @Test
  void childRowsThatComeBeforeTheirParentAreDeliveredByRetry(Sandbox box) {
    String orders = box.topic("orders", 1);
    String lines = box.topic("lines", 2);
    Database database = box.database();
    Order.createTable(database, orders);
    Order.createTable(database, lines);
    // A line's amount stands for the id of its order.
    database.execute(
        "ALTER TABLE %s ADD FOREIGN KEY (amount) REFERENCES %s".formatted(lines, orders));
    Map<String, String> config = box.wrap(ConnectorConfigs.debezium(database, orders, lines));
    config.put("sidetrack.retry.delays", "1s,2s*1000");
    DeployedConnector sink = box.deploy(config);
    box.kafka().send(Order.good(1).record(orders));
    sink.awaitNoLag(orders);

    box.kafka()
        .send(
            Order.records(
                lines,
                LongStream.range(0, 20)
                    .mapToObj(id -> Order.good(id).withAmount(id % 10 == 3 ? 2 : 1))
                    .toList()));
    sink.awaitNoLag(lines);
    assertThat(database.count(lines)).isEqualTo(18);
    new CaseInspector(sink).await(RETRYING, RETRYING);

    box.kafka().send(Order.good(2).record(orders));
    new CaseInspector(sink).awaitNone();
    assertThat(database.count(lines)).isEqualTo(20);
    assertThat(sink.deadLetters()).isEmpty();
  }

  @Test
  void anOrphanPassesEveryRetryTopicAndThenReachesTheDlq(Sandbox box) {
    String lines = box.topic("lines", 1);
    Order.createTable(box.database(), lines);
    box.database()
        .execute(
            "CREATE TABLE orders (id bigint PRIMARY KEY); ALTER TABLE %s ADD FOREIGN KEY (amount) REFERENCES orders"
                .formatted(lines));
    Map<String, String> config = box.wrap(ConnectorConfigs.debezium(box.database(), lines));
    config.put("sidetrack.retry.delays", "100ms,200ms,300ms");
    box.kafka().send(Order.good(1).record(lines));

    DeployedConnector sink = box.deploy(config);

    var deadLetters = sink.awaitDeadLetters(1);
    DeadLetterChecks.assertAreCopies(deadLetters, box.kafka().read(lines));
    assertThat(DeadLetterChecks.code(deadLetters.get(0))).isEqualTo("23503");
    assertThat(attempts(deadLetters.get(0))).isEqualTo(4);
    for (int number = 1; number <= 3; number++) {
      assertThat(new CaseInspector(sink).retries(number))
          .map(RetryChainIT::attempts)
          .containsExactly(number);
    }
  }

  @Test
  void anOldRecordKeepsItsIdentityAndItsSizeOverTwentyRounds(Sandbox box) {
    String topic = box.name("orders");
    box.kafka().createTopic(topic, 2, Map.of("retention.ms", "-1"));
    long began = System.currentTimeMillis();
    long old = began - Duration.ofDays(30).toMillis();
    WitnessSinkFixture witness = new WitnessSinkFixture(box);
    witness.refusals.refuse("old", RowRefusalTrigger.RETRIABLE);
    box.kafka().send(new ProducerRecord<>(topic, 1, null, KafkaTestClient.bytes("first")));
    box.kafka()
        .send(
            new ProducerRecord<>(
                topic,
                1,
                old,
                KafkaTestClient.bytes("k"),
                KafkaTestClient.bytes("old"),
                List.of(new RecordHeader("trace", KafkaTestClient.bytes("abc")))));
    Map<String, String> config = witness.config("10ms,20ms,30ms*18", topic);
    config.put("sidetrack.topic.retention", "1d");

    DeployedConnector sink = box.deploy(config);
    CaseInspector cases = new CaseInspector(sink);
    OpenCase dead = cases.await(DEAD).get(0);

    var hops = IntStream.rangeClosed(1, 3).mapToObj(cases::retries).flatMap(List::stream).toList();
    assertThat(hops)
        .map(RetryChainIT::attempts)
        .isEqualTo(IntStream.rangeClosed(1, 20).boxed().toList());
    var source = box.kafka().read(topic).subList(1, 2);
    for (var hop : Stream.concat(hops.stream(), sink.deadLetters().stream()).toList()) {
      DeadLetterChecks.assertAreCopies(List.of(hop), source);
      assertThat(hop.timestamp())
          .as("the time that retention goes by")
          .isGreaterThanOrEqualTo(began);
    }
    assertThat(RecordBytes.of(hops.get(19)).size())
        .as("no more than a longer count")
        .isLessThanOrEqualTo(RecordBytes.of(hops.get(1)).size() + 1);

    witness.refusals.acceptAll();
    cases.replay(dead, false);
    witness.awaitLanded(sink, "old");
    assertThat(witness.tries("old"))
        .hasSizeGreaterThan(21)
        .extracting(SeenRecord::origin, SeenRecord::timestamp, SeenRecord::headers)
        .containsOnly(tuple(topic + "-1@1", old, "trace=abc"));
  }

  @Test
  void tasksShareTopicsThatComeAndGrowUnderARegex(Sandbox box) {
    String narrow = box.topic("in_narrow", 1);
    String wide = box.topic("in_wide", 3);
    WitnessSinkFixture witness = new WitnessSinkFixture(box);
    witness.refusals.refuse("create %", RowRefusalTrigger.RETRIABLE);
    Map<String, String> config = witness.config("200ms,1s*1000");
    config.remove("topics");
    config.put("topics.regex", box.name("in_.*"));
    config.put("tasks.max", "3");
    config.put("sidetrack.topic.partitions", "2");
    config.put("consumer.override.metadata.max.age.ms", "500");
    config.put("consumer.override.heartbeat.interval.ms", "500");
    DeployedConnector sink = box.deploy(config);
    List<TopicPartition> partitions = new ArrayList<>();

    partitions.addAll(createAndUpdate(box.kafka(), narrow, 0, 1));
    partitions.addAll(createAndUpdate(box.kafka(), wide, 0, 3));
    sink.awaitNoLag(narrow, wide);
    Unchecked.get(
        box.kafka().admin().createPartitions(Map.of(narrow, NewPartitions.increaseTo(3))).all()
            ::get);
    String late = box.topic("in_late", 2);
    partitions.addAll(createAndUpdate(box.kafka(), narrow, 1, 3));
    partitions.addAll(createAndUpdate(box.kafka(), late, 0, 2));
    sink.awaitNoLag(narrow, wide, late);

    CaseInspector cases = new CaseInspector(sink);
    assertThat(cases.open()).hasSize(2 * partitions.size());
    assertThat(witness.landed()).isEmpty();
    witness.refusals.acceptAll();
    cases.awaitNone();
    for (TopicPartition partition : partitions) {
      assertThat(
              witness.landed().stream().distinct().filter(value -> value.endsWith(" " + partition)))
          .containsExactly("create " + partition, "update " + partition);
      assertThat(witness.tries("update " + partition))
          .map(SeenRecord::origin)
          .containsOnly(partition + "@1");
    }
    assertThat(sink.deadLetters()).isEmpty();
    assertThat(sink.taskStates()).containsExactly("RUNNING", "RUNNING", "RUNNING");
  }

  private static List<TopicPartition> createAndUpdate(
      KafkaTestClient kafka, String topic, int from, int to) {
    List<TopicPartition> partitions =
        IntStream.range(from, to).mapToObj(i -> new TopicPartition(topic, i)).toList();
    for (TopicPartition partition : partitions) {
      for (String change : List.of("create ", "update ")) {
        kafka.send(
            new ProducerRecord<>(
                topic,
                partition.partition(),
                KafkaTestClient.bytes("k"),
                KafkaTestClient.bytes(change + partition)));
      }
    }
    return partitions;
  }

  @Test
  void blockingRetriesComeBeforeARecordIsSetAside(Sandbox box) {
    String topic = box.topic("orders", 1);
    WitnessSinkFixture witness = new WitnessSinkFixture(box);
    witness.refusals.refuse("a", RowRefusalTrigger.RETRIABLE);
    witness.send(topic, "a");
    Map<String, String> config = witness.config("1h", topic);
    config.put("sidetrack.retry.blocking.attempts", "2");
    config.put("sidetrack.retry.blocking.backoff", "300ms");

    CaseInspector cases = new CaseInspector(box.deploy(config));
    cases.await(RETRYING);

    List<SeenRecord> tries = witness.tries("a");
    assertThat(tries).hasSizeGreaterThanOrEqualTo(3);
    assertThat(tries.get(tries.size() - 1).at() - tries.get(0).at()).isGreaterThanOrEqualTo(600);
    assertThat(cases.retries(1)).hasSize(1);
  }

  @Test
  void aPausedConnectorDeliversNoRetry(Sandbox box) {
    String topic = box.topic("orders", 1);
    WitnessSinkFixture witness = new WitnessSinkFixture(box);
    witness.refusals.refuse("a", RowRefusalTrigger.RETRIABLE);
    witness.send(topic, "a");
    DeployedConnector sink = box.deploy(witness.config("200ms*10000", topic));
    sink.await().until(() -> witness.tries("a").size() > 2);

    sink.pause();
    int tries = witness.tries("a").size();
    witness.refusals.acceptAll();
    sink.await().during(Duration.ofSeconds(3)).until(() -> witness.landed().isEmpty());
    assertThat(witness.tries("a")).hasSize(tries);

    sink.resume();
    witness.awaitLanded(sink, "a");
  }

  private static int attempts(ConsumerRecord<byte[], byte[]> failedRecord) {
    return Integer.parseInt(KafkaTestClient.header(failedRecord, "__sidetrack.attempts"));
  }
}
