package io.sidetrack.connect.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the CLI sends, and says, for a stopped connector that last ran release 0.1.0. */
@OnRig
class StoppedRequestsIT {
  private Sandbox box;
  private Cli cli;
  private StoppedConnectorFixture sink;

  @BeforeEach
  void createCases(Sandbox sandbox) {
    box = sandbox;
    cli = Cli.of(box);
    sink = new StoppedConnectorFixture(box.kafka(), box.name("sink"));
    sink.badOrders(2, Instant.now());
    sink.checkpointAsFirstRelease();
  }

  private void close(long offset) {
    sink.close(offset, Event.Outcome.DISCARDED, new RecordAddress(sink.dlq(), 0, offset));
  }

  private List<String> sentValues() {
    return box.kafka().read(sink.name() + "-retry-1").stream()
        .map(request -> KafkaTestClient.text(request.value()))
        .toList();
  }

  @Test
  void warnsThatTheOldReleaseCannotEndARequest() {
    cli.run("replay", sink.name(), "--all", "--set", "amount=999999", "-y")
        .expect(ExitCode.PENDING);
    assertThat(cli.run("forget", sink.name(), "--dry-run").err())
        .contains("pending correction", sink.id(0).toString());

    assertThat(cli.run("withdraw", sink.name(), sink.id(0), "-y").out())
        .contains("release 0.1.0")
        .doesNotContain("safe");
    assertThat(cli.run("discard", sink.name(), sink.id(1), "--replace", "-y").out())
        .contains("release 0.1.0")
        .doesNotContain("safe");
  }

  @Test
  void restoresAnEditThatTheOldReleaseLeftUnmarked() {
    sink.failAnEdit(0, Instant.now(), false);

    cli.run("replay", sink.name(), sink.id(0), "--restore", "-y").expect(ExitCode.PENDING);

    assertThat(sentValues()).containsExactly(Order.bad(0).json());
  }

  @Test
  void aFileOfListedCasesRestoresOnlyThoseThatAreStillOpen(@TempDir Path folder)
      throws IOException {
    Path file = folder.resolve("cases.jsonl");
    var listed = cli.run("list", sink.name(), "--json").ok().json();
    Files.write(file, List.of(listed.get(0).toString(), listed.get(1).toString()));
    close(0);

    cli.run("replay", sink.name(), "--from-file", file, "--restore", "--allow-stale", "-y")
        .expect(ExitCode.ATTENTION);

    assertThat(sentValues()).containsExactly(Order.bad(1).json());
  }

  @Test
  void restoringAClosedTombstoneIsADelete() {
    sink.dead(
        Instant.now(),
        List.of(new RecordBytes(KafkaTestClient.bytes("2"), null, List.of())),
        offset -> Failure.of("23503", "The row is still referred to"));
    close(2);

    Cli.Run run = cli.run("replay", sink.name(), sink.id(2), "--restore", "--allow-stale", "-y");

    assertThat(run.expect(ExitCode.ATTENTION).out()).contains("--allow-delete");
    assertThat(run.err()).contains("has closed as discarded");
    assertThat(sentValues()).isEmpty();
  }

  @Test
  void aCaseWhoseOpeningReplayIsWithdrawnTakesNoOtherRequest() {
    close(0);
    cli.run("replay", sink.name(), sink.id(0), "--restore", "--allow-stale", "-y")
        .expect(ExitCode.PENDING);
    cli.run("withdraw", sink.name(), sink.id(0), "-y").expect(ExitCode.PENDING);

    assertThat(
            cli.run("replay", sink.name(), sink.id(0), "--allow-stale", "-y")
                .expect(ExitCode.ATTENTION)
                .out())
        .contains("once the connector has removed the case");
  }
}
