package io.sidetrack.connect.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.rig.ExampleConfigs;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Programs;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.StartsFirst;
import io.sidetrack.connect.testplugins.HabitSinkConnector.Habit;
import io.sidetrack.connect.testplugins.HabitSinkTask;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Runs the suite on a sink with each habit, with the records and table of the Debezium example. */
@OnRig
@StartsFirst
class SinkHabitsIT {
  private static final String DESCRIPTION =
      """
      name: %s
      target: '{{PGHOST}}:{{PGPORT}}'
      %s
      config:
        connector.class: io.sidetrack.connect.testplugins.HabitSinkConnector
        key.converter: org.apache.kafka.connect.storage.StringConverter
        value.converter: org.apache.kafka.connect.json.JsonConverter
        url: 'jdbc:postgresql://{{TARGET}}/{{PGDATABASE}}'
        user: '{{PGUSER}}'
        password: '{{PGPASSWORD}}'
        habit: %1$s
      %s
      """;

  @Test
  void aSinkWithAnyHabitPassesOrIsRefused(Sandbox box) throws IOException {
    Programs.require("psql");
    String example =
        Files.readString(ExampleConfigs.FOLDER.resolve("conformance/debezium-postgres.yaml"));
    String recordsAndCommands = example.substring(example.indexOf("\nrecords:"));
    Path folder = Folders.scratch("descriptions");
    List<Path> files = new ArrayList<>();
    for (Habit habit : EnumSet.complementOf(EnumSet.of(Habit.NONE))) {
      String description =
          DESCRIPTION.formatted(habit, expectation(habit), settings(habit).indent(2));
      files.add(
          Files.writeString(folder.resolve(habit + ".yaml"), description + recordsAndCommands));
    }

    ConformanceRun run = ConformanceRun.of(box, files, ConformanceRun.variablesOf(box.database()));

    assertThat(run.exit()).as(run.out() + run.err()).isZero();
    assertThat(run.out()).doesNotContain(" skipped  ");
    assertThat(run.table("OWN_OFFSETS")).contains("refusal pass");
    assertThat(run.table("BLOCK_IN_PUT")).contains("outage pass Held with blocked");
    assertThat(run.table("REPORT_THEN_THROW")).contains("23514: The row breaks a constraint");
    assertThat(run.table("LATE_REPORT")).contains("23514: The row breaks a constraint");
    assertThat(run.workerLog().lines().filter(line -> line.contains(HabitSinkTask.HANGS)))
        .as("a hang in start, and one in stop")
        .hasSize(2);
  }

  private static String expectation(Habit habit) {
    return switch (habit) {
      case OWN_OFFSETS -> "refused: keeps its own offsets";
      case LATE_REPORT -> "reports-late: true";
      default -> "";
    };
  }

  private static String settings(Habit habit) {
    return switch (habit) {
      case REWIND ->
          """
          transforms: route
          transforms.route.type: org.apache.kafka.connect.transforms.RegexRouter
          transforms.route.regex: (.*)
          transforms.route.replacement: routed_$1
          """;
      case LATE_REPORT -> "delay.ms: 2000";
      // The close outlasts the 5 s that a worker waits for a task to stop.
      case SLOW_CLOSE -> "linger.ms: 300\ndelay.ms: 10000";
      case HANG_IN_START, HANG_IN_STOP -> "sidetrack.lifecycle.timeout: 5s";
      default -> "";
    };
  }
}
