package io.sidetrack.connect.cli.output;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sidetrack.connect.letter.journal.Hold;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.triage.health.ConnectorHealth;
import io.sidetrack.connect.triage.query.CaseCounts;
import io.sidetrack.connect.triage.query.ConnectorStatus;
import java.util.List;
import java.util.Objects;

/** Builds the JSON that {@code status --json} prints. */
public final class StatusJson {
  private StatusJson() {}

  public static ObjectNode of(
      ConnectorStatus status, ConnectorHealth health, List<String> problems) {
    ConnectorHealth.Uncommitted uncommitted = health.uncommitted();
    ObjectNode json =
        JsonNodeFactory.instance
            .objectNode()
            .put("connector", status.connector())
            .put("state", health.coarseState().toString())
            .put("exactState", health.state().toString())
            .put("lag", health.lag())
            .put("lastDelivery", HumanFormat.isoTime(health.lastDelivery()))
            .put("noProgressSince", HumanFormat.isoTime(health.waitingSince()))
            .put("mode", health.mode())
            .put("uncommitted", uncommitted == null ? null : Long.valueOf(uncommitted.records()))
            .put(
                "uncommittedSince",
                uncommitted == null ? null : HumanFormat.isoTime(uncommitted.since()))
            .put("ordering", status.ordering())
            .put("open", status.openCount())
            .put("dead", status.dead())
            .put("retrying", status.retrying())
            .put("waiting", status.waiting())
            .put("parked", status.parked())
            .put("oldest", HumanFormat.isoTime(status.oldest()))
            .put("oldestWaiting", HumanFormat.isoTime(status.oldestWaiting()))
            .put("pendingRequests", status.pendingRequests());
    health.details().forEach(json.putArray("details")::add);
    ArrayNode tasks = json.putArray("tasks");
    health.tasks().forEach(task -> tasks.add(of(task)));
    ArrayNode holds = json.putArray("holds");
    status.holds().forEach(held -> holds.add(of(held, status.connector())));
    ArrayNode skipped = json.putArray("skippedCauses");
    for (ConnectorStatus.SkippedCause each : status.skippedCauses()) {
      skipped
          .addObject()
          .put("topic", each.topic())
          .put("cause", each.fingerprint())
          .put("by", each.by());
    }
    return addCausesAndProblems(json, status.causes(), problems);
  }

  private static ObjectNode of(ConnectorHealth.Task task) {
    ObjectNode json =
        JsonNodeFactory.instance
            .objectNode()
            .put("id", task.id())
            .put("state", task.state().toString())
            .put("lag", task.lag())
            .put("lastDelivery", HumanFormat.isoTime(task.lastDelivery()))
            .put("worker", task.worker())
            .put("error", task.error());
    ArrayNode partitions = json.putArray("partitions");
    for (ConnectorHealth.Partition partition : task.partitions()) {
      partitions
          .addObject()
          .put("partition", partition.source().toString())
          .put("lag", partition.lag())
          .put("lastDelivery", HumanFormat.isoTime(partition.lastDelivery()))
          .put("noProgressSince", HumanFormat.isoTime(partition.waitingSince()));
    }
    return json;
  }

  public static ObjectNode of(ConnectorStatus.HoldGroup held, String connector) {
    Hold hold = held.hold();
    ObjectNode json =
        JsonNodeFactory.instance
            .objectNode()
            .put("since", HumanFormat.isoTime(hold.since()))
            .put("code", hold.code())
            .put("error", hold.error())
            .put("advice", hold.advice())
            .put("record", Objects.toString(hold.record(), null))
            .put("fingerprint", hold.fingerprint())
            .put("probes", hold.probes())
            .put("skip", held.skipCommand(connector));
    ArrayNode partitions = json.putArray("partitions");
    held.partitions().forEach(partition -> partitions.add(partition.toString()));
    return json;
  }

  public static ObjectNode of(String topic, CaseCounts counts, List<String> problems) {
    ObjectNode json =
        JsonNodeFactory.instance
            .objectNode()
            .put("topic", topic)
            .put("letters", counts.count(OpenCase.State.DEAD))
            .put("oldest", HumanFormat.isoTime(counts.oldestSetAsideAt()));
    return addCausesAndProblems(json, counts.causes(), problems);
  }

  private static ObjectNode addCausesAndProblems(
      ObjectNode json, List<ConnectorStatus.Cause> causes, List<String> problems) {
    ArrayNode array = json.putArray("causes");
    for (ConnectorStatus.Cause cause : causes) {
      Failure failure = cause.failure();
      array
          .addObject()
          .put("cause", cause.fingerprint())
          .put("count", cause.count())
          .put("dead", cause.dead())
          .put("retrying", cause.retrying())
          .put("overtaken", cause.overtaken())
          .put("behind", cause.behind())
          .put("oldest", HumanFormat.isoTime(cause.oldest()))
          .put("example", cause.example().toString())
          .put("code", failure == null ? null : failure.code())
          .put("stage", failure == null ? null : failure.stage())
          .put("summary", failure == null ? null : failure.summary());
    }
    problems.forEach(json.putArray("problems")::add);
    return json;
  }
}
