package io.sidetrack.connect.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.cli.Cli;
import io.sidetrack.connect.console.ConsoleProcess;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.JournalSerde;
import io.sidetrack.connect.rig.Broker;
import io.sidetrack.connect.rig.LocalBroker;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.store.layout.TopicLayout;
import io.sidetrack.connect.triage.codec.JsonTrees;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

/**
 * Somebody forgets one connector while a tool reads the journals of all. The cluster is the test's
 * own, so that it knows every connector that a tool should list.
 */
@OnRig
class JournalDeletedDuringReadIT {
  /** The search for the description reads a journal of this length in two ranges. */
  private static final int LONG_JOURNAL = 3000;

  private Broker broker;

  /** Runs an action once, when a consumer first receives records of the action's topic. */
  public static final class OnFirstRead implements ConsumerInterceptor<byte[], byte[]> {
    static final Map<String, Runnable> ACTIONS = new ConcurrentHashMap<>();

    @Override
    public ConsumerRecords<byte[], byte[]> onConsume(ConsumerRecords<byte[], byte[]> records) {
      records.partitions().stream()
          .flatMap(partition -> Stream.ofNullable(ACTIONS.remove(partition.topic())))
          .forEach(Runnable::run);
      return records;
    }

    @Override
    public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {}

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public void close() {}
  }

  @Test
  void theOtherConnectorsAreStillRead(Sandbox box) {
    broker = box.own(LocalBroker.builder().start());
    createJournal("kept", 0);
    theConsoleDropsItBeforeItsListingExpires();
    box.mostlyWaitFromHere();

    deleteOnFirstRead(createJournal("deleted-in-the-search", LONG_JOURNAL));
    assertThat(run("forget", "kept", "--dry-run").ok().out()).contains("Would delete 1 topic.");

    deleteOnFirstRead(createJournal("deleted-after-the-search", 0));
    assertThat(connectorsInStatus()).containsExactly("kept");

    String journal = createJournal("replaced", LONG_JOURNAL);
    OnFirstRead.ACTIONS.put(
        journal,
        () -> {
          broker.kafka().deleteTopic(journal);
          createJournal("replaced", 0);
        });
    assertThat(connectorsInStatus()).containsExactly("kept", "replaced");
    assertThat(OnFirstRead.ACTIONS).isEmpty();
  }

  private void theConsoleDropsItBeforeItsListingExpires() {
    String journal = createJournal("listed", 0);
    try (ConsoleProcess console = ConsoleProcess.start(broker, "")) {
      assertThat(console.get("/connectors").ok().get("connectors")).hasSize(2);

      broker.kafka().deleteTopic(journal);

      assertThat(console.get("/failures").ok().get("buckets")).isNotEmpty();
      assertThat(console.get("/connectors").ok().toString())
          .contains("kept")
          .doesNotContain("listed");
    }
  }

  private void deleteOnFirstRead(String journal) {
    OnFirstRead.ACTIONS.put(journal, () -> broker.kafka().deleteTopic(journal));
  }

  private List<String> connectorsInStatus() {
    return JsonTrees.read(run("status", "--json").ok().out()).findValuesAsText("connector");
  }

  private Cli.Run run(String... command) {
    String option =
        Cli.commandConfigOption(Map.of("interceptor.classes", OnFirstRead.class.getName()));
    return new Cli(broker.bootstrapServers())
        .run(Stream.concat(Stream.of(command), Stream.of(option)).toArray());
  }

  /** Creates a journal with a description, and after it the entries of some closed cases. */
  private String createJournal(String connector, int closedCases) {
    TopicLayout layout = TopicLayout.of(connector, 1);
    String journal = layout.journalTopic();
    TopicPartition source = new TopicPartition("orders", 0);
    ConnectorDescription description =
        new ConnectorDescription(
            connector,
            "connect-" + connector,
            List.of(source.topic()),
            null,
            1,
            List.of(layout.retryTopic(1)),
            layout.dlqTopic(),
            layout.eventsTopic(),
            "key",
            Map.of());
    Stream<RecordBytes> entries =
        LongStream.range(0, closedCases)
            .mapToObj(
                slot -> JournalSerde.write(new JournalEntry.CaseEntry(source, 0, slot, null)));
    broker.kafka().createTopic(journal, 1, layout.newJournalTopic().configs());
    broker
        .kafka()
        .send(
            Stream.concat(Stream.of(JournalSerde.write(description)), entries)
                .map(
                    each ->
                        new ProducerRecord<>(journal, 0, each.key(), each.value(), each.headers()))
                .toList(),
            Map.of());
    return journal;
  }
}
