package io.sidetrack.connect.store.task;

import static io.sidetrack.connect.store.task.StoreFixture.closedCaseEntries;
import static io.sidetrack.connect.store.task.StoreFixture.collect;
import static io.sidetrack.connect.store.task.StoreFixture.failureText;
import static io.sidetrack.connect.store.task.StoreFixture.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.Wait;
import io.sidetrack.connect.store.JournalLostException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The stores of two connectors share their clients, and one of them gets into trouble. */
@OnRig
class StoreSharingIT {
  private Sandbox box;
  private StoreFixture f;
  private Map<String, String> settings;
  private KafkaStateStore troubled;
  private KafkaStateStore healthy;
  private long healthyEntries;

  /** The timeout is longer than any wait, so a stall never ends by itself. */
  @BeforeEach
  void setUp(Sandbox sandbox) {
    box = sandbox;
    f = new StoreFixture(sandbox);
    settings = Map.of("client.id", box.name("shared"), "default.api.timeout.ms", "600000");
    troubled = f.prepared(f.prefix, settings);
    healthy = f.prepared(box.name("healthy"), settings);
    for (KafkaStateStore store : List.of(troubled, healthy)) {
      store.followJournal(f.source);
    }
    awaitSharedTailing();
  }

  @Test
  void aBacklogThatIsNotTakenDelaysNobodyAndLosesNothing() {
    KafkaStateStore sibling = f.prepared(f.prefix, settings);
    sibling.followJournal(f.sibling);
    awaitSharedTailing();

    get(troubled.writeJournal(closedCaseEntries(f.source, 0, 30_000)));
    get(sibling.writeJournal(closedCaseEntries(f.sibling, 0, 5)));

    assertHealthyStoreWritesAndReads();
    assertThat(journal(sibling, 5)).isEqualTo(closedCaseEntries(f.sibling, 0, 5));
    assertThat(journal(troubled, 30_000)).isEqualTo(closedCaseEntries(f.source, 0, 30_000));
    awaitSharedTailing();
    get(troubled.writeJournal(closedCaseEntries(f.source, 30_000, 30_001)));
    assertThat(journal(troubled, 1)).isEqualTo(closedCaseEntries(f.source, 30_000, 30_001));
  }

  @Test
  void aWriteThatHangsAndIsAbandonedStopsNobody() {
    box.kafka().deleteTopic(f.layout.journalTopic());
    Wait.patiently().until(() -> !box.kafka().exists(f.layout.journalTopic()));
    // Closing a store replaces the producers, so the next one has to wait for the topic's metadata.
    KafkaStateStore leaving = f.prepared(box.name("leaving"), settings);
    leaving.close();
    Future<Long> hanging = troubled.writeJournal(closedCaseEntries(f.source, 0, 1));

    assertHealthyStoreWritesAndReads();
    assertHealthyStoreWritesAndReads();
    assertThat(hanging).isNotDone();

    troubled.close();
    assertThat(failureText(hanging)).contains("Sidetrack stopped");
    assertHealthyStoreWritesAndReads();
  }

  @Test
  void aJournalThatIsMadeAgainStopsOnlyItsOwnTask() {
    get(troubled.writeJournal(closedCaseEntries(f.source, 0, 5)));
    journal(troubled, 5);
    String journal = f.layout.journalTopic();

    box.kafka().deleteTopic(journal);
    box.kafka().createTopic(journal, 1, Map.of());

    assertThatThrownBy(() -> journal(troubled, 1)).isInstanceOf(JournalLostException.class);
    assertHealthyStoreWritesAndReads();
  }

  private void assertHealthyStoreWritesAndReads() {
    List<JournalEntry> entry = closedCaseEntries(f.source, healthyEntries, ++healthyEntries);
    get(healthy.writeJournal(entry));
    assertThat(journal(healthy, 1)).isEqualTo(entry);
  }

  /** Waits until the shared tailer's thread is the only one that reads a journal. */
  private void awaitSharedTailing() {
    String prefix = settings.get("client.id");
    Wait.patiently()
        .untilAsserted(
            () ->
                assertThat(Thread.getAllStackTraces().keySet())
                    .map(Thread::getName)
                    .contains(prefix + "-tailer")
                    .doesNotContain(prefix + "-journal"));
  }

  private static List<JournalEntry> journal(KafkaStateStore store, int count) {
    return collect(count, () -> store.pollJournal(Duration.ofMillis(100)));
  }
}
