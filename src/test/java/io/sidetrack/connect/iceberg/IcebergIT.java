package io.sidetrack.connect.iceberg;

import static java.util.function.Function.identity;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.iceberg.WrappedIceberg.Flaw;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.rig.DeadLetterChecks;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.IcebergTable;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.SharedServers;
import io.sidetrack.connect.rig.StartsFirst;
import io.sidetrack.connect.rig.Worker;
import io.sidetrack.connect.testplugins.KeyLoggingConverter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import org.apache.kafka.clients.admin.TransactionListing;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Apache Iceberg's sink under {@code sidetrack.mode=buffered}, with two tasks. */
@OnRig
@StartsFirst
class IcebergIT {
  private static final String COMMIT_INTERVAL = "delegate.iceberg.control.commit.interval-ms";
  private static final String COMMIT_TIMEOUT = "delegate.iceberg.control.commit.timeout-ms";

  private Sandbox box;
  private WrappedIceberg sink;

  @BeforeEach
  void createTopicAndTable(Sandbox sandbox) {
    box = sandbox;
    sink = new WrappedIceberg(box);
  }

  @Test
  void goodRowsLandOnceAndSoDoCorrectedOnes() {
    sink.send(100_000, WrappedIceberg::twoInAThousand);

    DeployedConnector connector = sink.deploy(SharedServers.icebergWorker());
    sink.awaitSettled();

    sink.assertRowsAreExact();
    sink.assertDeadLettersAreExact();
    assertThat(
            connector.deadLetters().stream()
                .collect(groupingBy(DeadLetterChecks::code, counting())))
        .isEqualTo(Map.of("null-in-required-column", 100L, "wrong-type", 100L));

    sink.correctAll();
    sink.awaitSettled();
    sink.assertRowsAreExact();

    connector.stop();
    connector.resume();
    // Whatever the new tasks read again is committed no later than these orders.
    sink.send(100, id -> Flaw.NONE);
    sink.awaitSettled();
    connector.awaitNoLag(connector.name() + "-replay");

    sink.assertRowsAreExact();
    sink.assertDeadLettersAreExact();
  }

  /** Each fault comes while the tasks have uncommitted orders, bad ones among them, and replays. */
  @Test
  void theSameHoldsAcrossACrashARebalanceAndAnOutage() {
    // A worker that commits every second would hide a wake-up that the task fails to ask for.
    Worker worker = box.own(IcebergTable.workerOn(box.broker()).defaultCommitInterval().start());
    // Kafka waits this long for the killed worker's consumers and for its open transaction.
    sink.config.put("consumer.override.session.timeout.ms", "15000");
    sink.config.put("delegate.iceberg.kafka.session.timeout.ms", "15000");
    sink.config.put("delegate.iceberg.kafka.transaction.timeout.ms", "20000");
    DeployedConnector connector = sink.deploy(worker);
    sink.send(10_000, WrappedIceberg::twoInAThousand);
    sink.awaitSettled();

    replayAndSendUntilADeadLetter(connector);
    worker.process().kill();
    worker.start();
    sink.awaitSettled();
    sink.assertRowsAreExact();

    replayAndSendUntilADeadLetter(connector);
    connector.restartTask(1);
    sink.awaitSettled();
    sink.assertRowsAreExact();

    sink.table.whileUnwritable(
        () -> {
          int deadLetters = connector.deadLetters().size();
          sink.askToCorrectAll();
          // None of these is bad.
          sink.send(300, WrappedIceberg::twoInAThousand);
          sink.await().alias("a hold").until(() -> hasHeldForIo(connector));
          assertThat(connector.deadLetters()).hasSize(deadLetters);
          sink.send(29_700, WrappedIceberg::twoInAThousand);
        });
    sink.awaitSettled();
    sink.assertRowsAreExact();

    sink.correctAll();
    sink.awaitSettled();
    sink.assertRowsAreExact();
    sink.assertDeadLettersAreExactButForRepeats();
    assertThat(sink.table.count()).isEqualTo(100_000);
  }

  private void replayAndSendUntilADeadLetter(DeployedConnector connector) {
    long before = box.kafka().count(connector.dlq());
    sink.askToCorrectAll();
    sink.send(30_000, WrappedIceberg::twoInAThousand);
    sink.await()
        .pollInterval(Duration.ofMillis(20))
        .until(() -> box.kafka().count(connector.dlq()) > before);
  }

  private static boolean hasHeldForIo(DeployedConnector connector) {
    return connector.events(Event.Type.HOLD_BEGAN).stream()
        .anyMatch(hold -> hold.cause() != null && hold.cause().code().equals("io-error"));
  }

  /**
   * Each null leaves the sink's task unsound, and each task gets one several times in a commit
   * interval. So a task that only started again after each would never commit.
   */
  @Test
  void itCommitsWhileBadRecordsComeFasterThanItsCommits() throws Exception {
    Path reads = Folders.scratch("reads").resolve("keys");
    sink.config.put("delegate.key.converter", KeyLoggingConverter.class.getName());
    sink.config.put("delegate.key.converter." + KeyLoggingConverter.FILE, reads.toString());
    sink.config.put(COMMIT_INTERVAL, "4000");
    DeployedConnector connector = sink.deploy(SharedServers.icebergWorker());
    box.mostlyWaitFromHere();

    sink.await()
        .pollInterval(Duration.ofMillis(400))
        .alias("three commits while bad orders keep coming")
        .until(
            () -> {
              sink.send(40, id -> id % 10 == 5 ? Flaw.NULL_CUSTOMER : Flaw.NONE);
              return sink.table.snapshots().size() >= 3;
            });
    sink.awaitSettled();

    sink.assertRowsAreExact();
    sink.assertDeadLettersAreExact();
    Map<String, Long> readsByKey =
        Files.readAllLines(reads).stream().collect(groupingBy(identity(), counting()));
    // A rebalance, as when the second task joins late, has uncommitted records read once more.
    String revocation = "groupId=" + connector.group() + "] Revoke previously assigned";
    long rebalances = connector.log().lines().filter(line -> line.contains(revocation)).count();
    assertThat(Collections.max(readsByKey.values())).isLessThanOrEqualTo(2 + rebalances);
  }

  @Test
  void aScoutCommitsNothing() throws Exception {
    String prefix = box.name("transaction-");
    sink.config.put("delegate.iceberg.coordinator.transactional.prefix", prefix);
    sink.deploy(SharedServers.icebergWorker());
    box.mostlyWaitFromHere();

    // The scouts start with the first orders, and have the later ones when a commit is asked for.
    for (int round = 0; round < 3; round++) {
      sink.send(100, id -> id % 10 == 5 ? Flaw.NULL_CUSTOMER : Flaw.NONE);
      sink.awaitSettled();
    }

    sink.assertRowsAreExact();
    assertThat(box.kafka().admin().listTransactions().all().get())
        .filteredOn(producer -> producer.transactionalId().matches(prefix + ".*-scout"))
        .map(TransactionListing::state)
        .containsExactly(TransactionState.EMPTY, TransactionState.EMPTY);
  }

  /**
   * A task commits its offsets when it announces its files on the control topic, and the
   * coordinator adds the files to the table later. A coordinator whose group has no offset starts
   * at the end of that topic, so by itself the sink would lose these rows.
   */
  @Test
  void aRestartBeforeTheFirstCommitToTheTableLosesNothing() {
    // The coordinator waits this long for the task that has had no record, which never answers.
    sink.config.put(COMMIT_TIMEOUT, "600000");
    sink.config.put(COMMIT_INTERVAL, "15000");
    Order order = Order.good(1);
    box.kafka()
        .send(new ProducerRecord<>(sink.topic, 0, null, KafkaTestClient.bytes(order.plainJson())));
    DeployedConnector connector = sink.deploy(SharedServers.icebergWorker());
    box.mostlyWaitFromHere();
    connector.awaitNoLag(sink.topic);
    assertThat(sink.table.count()).isZero();

    sink.config.put(COMMIT_TIMEOUT, "1000");
    sink.config.put(COMMIT_INTERVAL, "1000");
    sink.deploy(SharedServers.icebergWorker());
    sink.await().until(() -> sink.table.count() > 0);

    assertThat(sink.table.orders()).containsExactly(order);
  }
}
