package io.sidetrack.connect.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.record.FailedRecordSerde;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.letter.record.Requester;
import io.sidetrack.connect.rig.NeedsFewConnectors;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.store.tools.ClusterClient;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

@OnRig
@NeedsFewConnectors
class PurgeIT {
  private static final Instant LAST_WEEK = Instant.now().minus(Duration.ofDays(7));

  private static List<Long> offsetsIn(Sandbox box, String topic) {
    return box.kafka().read(topic).stream().map(ConsumerRecord::offset).toList();
  }

  private static void close(StoppedConnectorFixture sink, long offset, Event.Outcome outcome) {
    sink.close(offset, outcome, new RecordAddress(sink.dlq(), 0, offset));
  }

  @Test
  void erasesUpToArchivedLettersThenOpenCasesThenADayAgo(Sandbox box) {
    Cli cli = Cli.of(box);
    StoppedConnectorFixture sink = new StoppedConnectorFixture(box.kafka(), box.name("sink"));
    sink.badOrders(4, LAST_WEEK);
    sink.badOrders(1, Instant.now());
    close(sink, 0, Event.Outcome.DISCARDED);
    close(sink, 1, Event.Outcome.ARCHIVED);
    close(sink, 3, Event.Outcome.DELIVERED);
    close(sink, 4, Event.Outcome.DISCARDED);
    assertThat(cli.run("list", sink.name(), "--archived", "--json").json().findValuesAsText("id"))
        .containsExactly(sink.id(1).toString());

    assertThat(cli.run("purge", sink.name(), "--dry-run").ok().out())
        .contains("Would erase 1 record.", "1 archived", "pinned by " + sink.id(2));
    assertThat(offsetsIn(box, sink.dlq())).hasSize(5);

    cli.run("purge", sink.name(), "--yes").ok();
    assertThat(offsetsIn(box, sink.dlq())).containsExactly(1L, 2L, 3L, 4L);

    cli.run("purge", sink.name(), "--archived", "--yes").ok();
    assertThat(offsetsIn(box, sink.dlq())).containsExactly(2L, 3L, 4L);

    close(sink, 2, Event.Outcome.DISCARDED);
    assertThat(cli.run("purge", sink.name(), "-y", "--json").json().path("erased").asInt())
        .isEqualTo(2);
    assertThat(offsetsIn(box, sink.dlq())).containsExactly(4L);
  }

  @Test
  void keepsAnotherSinksOpenCaseAndAnUnreadRequest(Sandbox box) {
    StoppedConnectorFixture sink = new StoppedConnectorFixture(box.kafka(), box.name("sink"));
    StoppedConnectorFixture other =
        new StoppedConnectorFixture(box.kafka(), box.name("other"), sink.dlq());
    sink.badOrders(1, LAST_WEEK);
    other.badOrders(1, LAST_WEEK);
    close(sink, 0, Event.Outcome.DISCARDED);
    OperatorRequest unread =
        OperatorRequest.discardReleaseOrSkip(
            OperatorRequest.Action.DISCARD,
            0,
            sink.id(0),
            sink.id(0),
            new Requester("1", "ada", ""));
    sink.write(sink.name() + "-retry-1", LAST_WEEK, List.of(FailedRecordSerde.write(unread)));

    assertThat(Cli.of(box).run("purge", sink.name(), "--archived", "--yes").ok().out())
        .contains("pinned by " + other.id(0), "has not been read yet");

    assertThat(offsetsIn(box, sink.dlq())).containsExactly(1L);
    assertThat(offsetsIn(box, sink.name() + "-retry-1")).containsExactly(0L);
  }

  @Test
  void keepsTheOriginalOfAnEditedCaseUntilItCloses(Sandbox box) {
    StoppedConnectorFixture sink = new StoppedConnectorFixture(box.kafka(), box.name("sink"));
    sink.badOrders(1, LAST_WEEK);
    sink.failAnEdit(0, LAST_WEEK, true);

    assertThat(Cli.of(box).run("purge", sink.name(), "--archived", "--yes").ok().out())
        .contains("pinned by " + sink.id(0));
    assertThat(offsetsIn(box, sink.dlq())).containsExactly(0L, 1L);

    close(sink, 0, Event.Outcome.DISCARDED);
    Cli.of(box).run("purge", sink.name(), "--yes").ok();
    assertThat(offsetsIn(box, sink.dlq())).isEmpty();
    assertThat(Cli.of(box).run("show", sink.name(), sink.id(0)).out())
        .contains("Kafka no longer holds this edit", "changes value.amount");
  }

  @Test
  void keepsAnArchivedLetterWhoseReplayMayYetBeWithdrawn(Sandbox box) {
    StoppedConnectorFixture sink = new StoppedConnectorFixture(box.kafka(), box.name("sink"));
    sink.badOrders(1, LAST_WEEK);
    close(sink, 0, Event.Outcome.ARCHIVED);
    sink.checkpointAsFirstRelease();
    Cli.of(box)
        .run("replay", sink.name(), "--archived", "--all", "--allow-stale", "-y")
        .expect(ExitCode.PENDING);

    assertThat(Cli.of(box).run("purge", sink.name(), "--yes").ok().out()).contains("1 archived");

    assertThat(offsetsIn(box, sink.dlq())).containsExactly(0L);
  }

  @Test
  void aCaseWhoseBytesAreGoneIsListedAndNeverReplayedAsATombstone(Sandbox box) {
    Cli cli = Cli.of(box);
    StoppedConnectorFixture sink = new StoppedConnectorFixture(box.kafka(), box.name("sink"));
    sink.badOrders(1, LAST_WEEK);
    try (ClusterClient cluster = ClusterClient.connect(box.broker().clientSettings(), "test")) {
      cluster.deleteRecordsBefore(Map.of(new TopicPartition(sink.dlq(), 0), 1L));
    }

    assertThat(cli.run("list", sink.name()).ok().out()).contains("dead,bytes-gone");
    assertThat(cli.run("replay", sink.name(), "--all", "-y").expect(ExitCode.ATTENTION).out())
        .contains("deleted");
    assertThat(box.kafka().count(sink.name() + "-retry-1")).isZero();
  }
}
