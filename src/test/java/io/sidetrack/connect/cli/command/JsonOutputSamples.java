package io.sidetrack.connect.cli.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sidetrack.connect.cli.output.JsonOutput;
import io.sidetrack.connect.cli.output.RecordDetails;
import io.sidetrack.connect.cli.output.RecordJson;
import io.sidetrack.connect.cli.output.StatusJson;
import io.sidetrack.connect.cli.request.CommandPlan;
import io.sidetrack.connect.cli.request.PlanPreview;
import io.sidetrack.connect.cli.request.PlannedAction;
import io.sidetrack.connect.cli.request.RequestReport;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.foreign.DeadLetterParser;
import io.sidetrack.connect.letter.foreign.DlqHeaderFormat;
import io.sidetrack.connect.letter.journal.Hold;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.letter.record.Requester;
import io.sidetrack.connect.triage.admin.PurgePlanner;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.health.ConnectorHealth;
import io.sidetrack.connect.triage.health.DeliveryState;
import io.sidetrack.connect.triage.query.CaseCounts;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.ConnectorStatus;
import io.sidetrack.connect.triage.query.RecordVersions;
import io.sidetrack.connect.triage.query.StoredRecord;
import io.sidetrack.connect.triage.request.RequestResult;
import io.sidetrack.connect.triage.request.RequestResults;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.reflect.Method;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.TimestampType;
import picocli.CommandLine;

/**
 * Runs the code that writes each command's JSON, on sample data in place of a cluster's. Every
 * optional part that 0.1.0 printed is set, so that every field appears with its type. This class
 * serves {@code ReleasePromisesTest}, and is in this package because that code is package-private.
 */
public final class JsonOutputSamples {
  private static final long TIME = 1_767_225_600_000L;
  private static final TopicPartition SOURCE = new TopicPartition("orders", 0);
  private static final RecordAddress ID = new RecordAddress(SOURCE, 42);
  private static final RecordAddress IN_DLQ = new RecordAddress("shop-dlq", 0, 7);
  private static final Requester ASKER = new Requester("a1", "operator", "refund approved");
  private static final Failure FAILURE = Failure.of("code", "text");
  private static final List<String> PROBLEMS = List.of("problem");

  private JsonOutputSamples() {}

  /** The JSON text, by the command that prints it. */
  public static Map<String, String> byCommand() throws ReflectiveOperationException {
    StoredRecord stored = item();
    CaseCounts counts = new CaseCounts();
    counts.add(stored);
    Map<String, String> output = new LinkedHashMap<>();
    output.put(
        "status CONNECTOR",
        JsonOutput.toPrettyJson(StatusJson.of(status(counts), health(), PROBLEMS)));
    output.put(
        "status --topic", JsonOutput.toPrettyJson(StatusJson.of("shop-dlq", counts, PROBLEMS)));
    try (RecordCodecs codecs = new RecordCodecs(Map.of(), Map.of())) {
      RecordDetails details =
          new RecordDetails(
              stored, ID, List.of(ID), List.of(event()), null, null, RecordVersions.NONE);
      output.put(
          "list, each record", JsonOutput.toPrettyJson(RecordJson.toBriefJson(stored, codecs)));
      output.put(
          "export, each line", JsonOutput.toOneLineJson(RecordJson.toFullJson(stored, codecs)));
      output.put("show, each record", JsonOutput.toPrettyJson(details.toJson(codecs)));
      output.put("replay --dry-run", dryRun(stored, codecs));
    }
    output.put("replay", report());
    output.put("purge", purge());
    output.put("console", consoleLink());
    return output;
  }

  private static StoredRecord item() {
    RawRecord record = new RawRecord(ID, TIME, TimestampType.CREATE_TIME, withValue("before"));
    FailedRecord failedRecord =
        new FailedRecord(record, "shop", 1, 2, 1, TIME, TIME, FAILURE, ASKER, true);
    OpenCase.Note note =
        new OpenCase.Note(OperatorRequest.Action.REPLAY, IN_DLQ, true, false, ASKER);
    OpenCase open =
        new OpenCase(
            42,
            OpenCase.State.DEAD,
            1,
            IN_DLQ,
            TIME,
            TIME,
            "0badf00d",
            true,
            true,
            false,
            note,
            null);
    return new StoredRecord(
        IN_DLQ,
        new DeadLetterParser.ParsedDeadLetter(failedRecord, DlqHeaderFormat.SIDETRACK, true, true),
        new CaseSummary(SOURCE, 42, open),
        StoredRecord.CopyStatus.CURRENT);
  }

  /** The second header is not UTF-8, which is printed under another field. */
  private static RecordBytes withValue(String value) {
    return new RecordBytes(
        "key".getBytes(UTF_8),
        value.getBytes(UTF_8),
        List.of(
            new RecordHeader("text", "t".getBytes(UTF_8)),
            new RecordHeader("binary", new byte[] {-1})));
  }

  private static ConnectorStatus status(CaseCounts counts) {
    ConnectorStatus.HoldGroup held =
        new ConnectorStatus.HoldGroup(
            new Hold(TIME, 1, "code", "error", "advice", null, null, null), List.of(SOURCE));
    return new ConnectorStatus(
        "shop", "key", List.of(held), List.of(), 1, 0, 1, 1, TIME, TIME, 1, counts.causes());
  }

  private static ConnectorHealth health() {
    return new ConnectorHealth(
        TIME,
        DeliveryState.HOLDING,
        ConnectorHealth.Wrapping.WRAPPED,
        false,
        true,
        true,
        false,
        1L,
        "buffered",
        new ConnectorHealth.Uncommitted(1, TIME),
        TIME,
        List.of(),
        List.of(),
        List.of());
  }

  private static Event event() {
    return Event.builder(Event.Type.CLOSED, TIME, "shop", 1)
        .about(ID)
        .outcome(Event.Outcome.DELIVERED)
        .letter(IN_DLQ)
        .cause(FAILURE)
        .asker(ASKER)
        .detail("text")
        .count(2)
        .since(TIME)
        .build();
  }

  private static String dryRun(StoredRecord stored, RecordCodecs codecs) {
    PlannedAction step = new PlannedAction.Replay(stored, withValue("after"), false);
    CommandPlan plan =
        new CommandPlan() {
          @Override
          public int size() {
            return 1;
          }

          @Override
          public void forEachOfFirst(int count, Consumer<PlannedAction> visitor) {
            visitor.accept(step);
          }

          @Override
          public void forEach(Consumer<PlannedAction> visitor) {
            visitor.accept(step);
          }
        };
    StringWriter out = new StringWriter();
    new PlanPreview(new PrintWriter(out), codecs, OperatorRequest.Action.REPLAY).print(plan, true);
    return out.toString();
  }

  private static String report() {
    RequestResults outcomes = new RequestResults();
    outcomes.add(new RequestResult(ID, RequestResult.Kind.FAILED, "why"));
    outcomes.add(new RequestResult(ID, RequestResult.Kind.PENDING, ""));
    StringWriter out = new StringWriter();
    new RequestReport(OperatorRequest.Action.REPLAY, outcomes, "why", true)
        .print(new PrintWriter(out), true);
    return out.toString();
  }

  /** The command reaches this private method only after it has read a cluster. */
  private static String purge() throws ReflectiveOperationException {
    List<PurgePlanner.PartitionPlan> plan =
        List.of(new PurgePlanner.PartitionPlan(SOURCE, 0, 1, 1, 2, 3, "why", List.of(ID), 1));
    Method toJson = PurgeCommand.class.getDeclaredMethod("toJson", List.class, long.class);
    toJson.setAccessible(true);
    return JsonOutput.toPrettyJson(toJson.invoke(new PurgeCommand(), plan, 1L));
  }

  /** The command reaches this private method only after it has connected to a cluster. */
  private static String consoleLink() throws ReflectiveOperationException {
    ConsoleCommand command = new ConsoleCommand();
    StringWriter out = new StringWriter();
    new CommandLine(command)
        .setOut(new PrintWriter(out))
        .setErr(new PrintWriter(new StringWriter()))
        .parseArgs("--json");
    Method print =
        ConsoleCommand.class.getDeclaredMethod("printLink", int.class, String.class, String.class);
    print.setAccessible(true);
    print.invoke(command, 8080, "/", null);
    return out.toString();
  }
}
