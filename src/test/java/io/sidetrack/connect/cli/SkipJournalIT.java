package io.sidetrack.connect.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.AcceptedSkip;
import io.sidetrack.connect.letter.journal.Hold;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.FailedRecordSerde;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.letter.record.Requester;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.Wait;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Holds and skips as the CLI reads them from a journal, which the test writes as a task would. */
@OnRig
class SkipJournalIT {
  private static final String CAUSE = "3fa4c2d1";

  private Sandbox box;
  private Cli cli;
  private StoppedConnectorFixture sink;
  private String name;
  private String requests;

  @BeforeEach
  void plant(Sandbox sandbox) {
    box = sandbox;
    cli = Cli.of(box);
    sink = new StoppedConnectorFixture(box.kafka(), box.name("sink"));
    name = sink.name();
    requests = name + "-retry-1";
  }

  @Test
  void aTaskOfTheFirstReleasePassesOverASkip() {
    sink.open(0, OpenCase.State.RETRYING, CAUSE, null);
    seemToRun();

    assertThat(
            cli.run("skip", name, sink.id(0), "-y", "--wait", "1s").expect(ExitCode.PENDING).out())
        .contains("has not accepted the request", "release 0.1.0")
        .doesNotContain("need not be sent again");
    for (Object target : List.of(sink.id(0), "--cause=" + CAUSE)) {
      Cli.Run run = skip(requester -> checkpoint(null), target);

      assertThat(run.expect(ExitCode.ATTENTION).out())
          .contains("runs release 0.1.0, which does not know skip: upgrade the worker")
          .doesNotContain("need not be sent again");
    }
  }

  @Test
  void aHoldOfTheFirstReleaseNamesNoRecordSoNothingIsSent() {
    hold(0, null, null);

    for (Object target : List.of(sink.id(5), "--cause=" + CAUSE)) {
      assertThat(cli.run("skip", name, target).expect(ExitCode.ATTENTION).out())
          .contains("The hold names no record", "runs release 0.1.0");
    }
    assertThat(box.kafka().count(requests)).isZero();
    assertThat(cli.status(name).at("/holds/0/skip").isNull()).isTrue();
    assertThat(cli.run("status", name).ok().out()).doesNotContain("sidetrack skip", "null");
  }

  @Test
  void anAcceptedSkipIsPendingAndNeedNotBeSentAgain() {
    hold(0, sink.id(5), CAUSE);
    seemToRun();

    Cli.Run run =
        skip(
            requester -> checkpoint(List.of(new AcceptedSkip(5L, null, requester))),
            sink.id(5),
            "--wait=5s");

    assertThat(run.expect(ExitCode.PENDING).out())
        .contains("has accepted the request", "need not be sent again");
    assertThat(cli.status(name).path("pendingRequests").asInt()).isEqualTo(1);
  }

  @Test
  void aCauseThatIsRefusedOrEndsIsNotBlamedOnTheRelease() {
    hold(0, null, CAUSE);
    seemToRun();

    Cli.Run refused =
        skip(
            requester -> {
              Event.Builder event =
                  Event.builder(Event.Type.REFUSED, 1, name, 0).topic(sink.source());
              RecordBytes recordBytes =
                  event.asker(requester).detail("Nothing fails so").build().toRecordBytes();
              sink.write(name + "-events", Instant.now(), List.of(recordBytes));
              checkpoint(null);
            },
            "--cause=3FA");
    assertThat(refused.expect(ExitCode.ATTENTION).out())
        .contains("Nothing fails so")
        .doesNotContain("0.1.0", "null");

    hold(0, sink.id(5), CAUSE);
    Cli.Run ended =
        skip(
            requester -> {
              checkpoint(List.of(new AcceptedSkip(null, CAUSE, requester)));
              checkpoint(null);
            },
            "--cause=3FA");
    assertThat(ended.expect(ExitCode.ATTENTION).out())
        .contains("The request ended", sink.id(5).toString())
        .doesNotContain("0.1.0");
  }

  @Test
  void holdsAtDifferentRecordsStayApartAndEachHeldPartitionIsAsked() {
    RecordAddress other = new RecordAddress(sink.source(), 2, 9);
    hold(0, sink.id(5), CAUSE);
    hold(1, sink.id(5), CAUSE);
    hold(2, other, CAUSE);
    sink.open(0, OpenCase.State.RETRYING, "3fb00000", null);

    JsonNode holds = cli.status(name).path("holds");
    assertThat(holds.findValuesAsText("record"))
        .containsExactly(sink.id(5).toString(), other.toString());
    assertThat(holds.at("/0/partitions")).hasSize(2);
    JsonNode shown = cli.run("show", name, other, "--json").ok().json().path(0);
    assertThat(shown.path("state").asText()).isEqualTo("held");
    assertThat(shown.path("hold")).isEqualTo(holds.path(1));

    assertThat(cli.run("skip", name, "--cause=3f", "-y").failure(ExitCode.BAD_INPUT))
        .contains(CAUSE + ", 3fb00000");
    assertThat(cli.run("skip", name, "--cause=0", "--dry-run").expect(ExitCode.ATTENTION).out())
        .contains("No hold and no retrying case has cause 0", CAUSE);
    assertThat(cli.run("skip", name, "--cause=3fa", "--dry-run").ok().out())
        .contains(other + ": skip", "Would skip each record of " + sink.source());
    assertThat(cli.run("skip", name, "--cause=3fa", "-y").expect(ExitCode.PENDING).out())
        .contains("not running");
    assertThat(requests())
        .allMatch(request -> CAUSE.equals(request.causeFingerprint()))
        .map(request -> request.failedRecord().origin().partition())
        .containsExactlyInAnyOrder(0, 1, 2);
  }

  @Test
  void aParkedCaseIsCalledParked() {
    sink.open(0, OpenCase.State.WAITING, null, new OpenCase.Probed(CAUSE, false));

    assertThat(cli.run("status", name).ok().out()).contains("Parked").doesNotContain("behind");
    assertThat(cli.run("list", name).ok().out()).contains("waiting,parked");
    assertThat(cli.run("show", name, sink.id(0)).ok().out()).contains("due at once");
    assertThat(cli.run("list", name, "--json").json().at("/0/parked").asBoolean()).isTrue();
    assertThat(cli.run("skip", name, sink.id(0), "-y").expect(ExitCode.ATTENTION).out())
        .contains("has not failed");
  }

  @Test
  void purgeKeepsASkipOnlyUntilItIsRead() {
    Requester requester = new Requester("1", "ada", "");
    OperatorRequest request = OperatorRequest.skipCause(source(0), CAUSE, requester);
    sink.write(
        requests,
        Instant.now().minus(Duration.ofDays(7)),
        List.of(FailedRecordSerde.write(request)));

    assertThat(cli.run("purge", name, "-y").ok().out())
        .contains("a request about cause " + CAUSE + " has not been read yet", "Erased 0");
    checkpoint(List.of(new AcceptedSkip(null, CAUSE, requester)));
    assertThat(cli.run("purge", name, "-y").ok().out()).contains("Erased 1 record.");
    assertThat(cli.run("status", name).ok().out()).contains("cause " + CAUSE, "as ada asked");
  }

  /** Runs the command, and has the task act once the request has come. */
  private Cli.Run skip(Consumer<Requester> task, Object target, Object... options) {
    int before = requests().size();
    Object[] line =
        Stream.concat(Stream.of("skip", name, target, "-y"), Stream.of(options)).toArray();
    CompletableFuture<Cli.Run> run =
        CompletableFuture.supplyAsync(() -> cli.run(line), command -> new Thread(command).start());
    Wait.patiently().until(() -> box.kafka().count(requests) > before);
    task.accept(requests().get(before).failedRecord().requester());
    return run.join();
  }

  private List<OperatorRequest> requests() {
    return box.kafka().read(requests).stream()
        .map(r -> FailedRecordSerde.readRequest(RecordBytes.of(r)))
        .toList();
  }

  /** Gives the connector's consumer group a member. */
  private void seemToRun() {
    var member = box.own(box.kafka().consumer(Map.of("group.id", "connect-" + name)));
    member.subscribe(List.of(sink.source()));
    Wait.patiently()
        .until(
            () -> member.poll(Duration.ofMillis(100)).isEmpty() && !member.assignment().isEmpty());
  }

  private TopicPartition source(int partition) {
    return new TopicPartition(sink.source(), partition);
  }

  private void hold(int partition, RecordAddress record, String fingerprint) {
    Hold hold =
        new Hold(1000 + partition, 0, "42703", "no column", "Add it.", record, fingerprint, null);
    sink.journal(new JournalEntry.HoldEntry(source(partition), hold));
  }

  /** Writes a checkpoint that says that the task has read every request. */
  private void checkpoint(List<AcceptedSkip> skips) {
    var progress = new JournalEntry.Progress("", 0, box.kafka().count(requests), true, 0, skips);
    sink.journal(new JournalEntry.Checkpoint(source(0), 0, progress));
  }
}
