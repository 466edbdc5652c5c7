package io.sidetrack.connect.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.PluginPath;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.StartsFirst;
import io.sidetrack.connect.testplugins.FaultySinkConnector.Fault;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Shows that the suite can fail, with sinks that are installed from a folder as a user's is. */
@OnRig
@StartsFirst
class FaultySinksIT {
  private final Path descriptions = Folders.scratch("descriptions");
  private final Path target = Folders.scratch("target");

  @Test
  void eachFaultFailsTheCheckThatLooksForIt(Sandbox box) throws IOException {
    String base = Files.readString(Folders.TEST_CLASSES.resolve("conformance/faulty.yaml"));
    List<Path> files = new ArrayList<>();
    for (Fault fault : Fault.values()) {
      files.add(write(fault.name(), base + "  fault: " + fault + "\n"));
    }
    String sound = base + "  fault: NONE\n";
    String gcs = sound.replaceFirst("io.sidetrack.*", "io.confluent.connect.gcs.GcsSinkConnector");
    files.add(write("refused as expected", gcs + "refused: cannot be wrapped\n"));
    files.add(write("refused unexpectedly", gcs));
    files.add(write("not refused", sound + "refused: cannot be wrapped\n"));
    files.add(write("broken command", sound.replace("read: cat", "read: echo Oh >&2; false")));

    ConformanceRun run =
        ConformanceRun.of(
            box,
            files,
            Map.of("PLUGIN", PluginPath.testPlugins().toString(), "FOLDER", target.toString()),
            "--check=good-records,bad-records,looks-like-outage,outage,replay,key-order");

    assertThat(run.exit()).as(run.err()).isEqualTo(ExitCode.ATTENTION);
    assertThat(run.table("NONE"))
        .startsWith("NONE: pass")
        .contains("bad-records pass 23514: The row breaks a constraint")
        .contains("looks-like-outage skipped The description has no records.looks-like-outage.")
        .contains("outage pass Held with 08001");
    assertThat(run.table("DROPS_GOOD_RECORDS"))
        .contains("good-records FAIL Good records that are lost, neither in the target nor")
        .contains("replay skipped It needs a sink that delivers good records.");
    assertThat(run.table("SWALLOWS_BAD_RECORDS"))
        .contains("bad-records FAIL Bad records that are lost, with no dead letter: 2,")
        .contains("outage pass");
    assertThat(run.table("TAKES_BAD_RECORDS"))
        .contains("bad-records FAIL Bad records that the target took");
    assertThat(run.table("CALLS_AN_OUTAGE_BAD_DATA"))
        .containsPattern("outage FAIL The outage sent \\d+ good records to the DLQ, with 22000");
    assertThat(run.table("SKIPS_OLD_OFFSETS"))
        .contains("replay FAIL Corrected records that are lost");
    assertThat(run.table("REVERSES_BATCHES"))
        .contains("key-order FAIL Keys that did not end on their newest good record");
    assertThat(run.table("refused as expected")).contains("refusal pass sidetrack wrap refused");
    assertThat(run.table("refused unexpectedly")).contains("good-records FAIL sidetrack wrap");
    assertThat(run.table("not refused")).contains("refusal FAIL The sink was not refused");
    assertThat(run.table("broken command")).contains("FAIL commands.read exited with 1. Oh");
    assertThat(target).as("what commands.clean left").isEmptyDirectory();
  }

  private Path write(String name, String description) throws IOException {
    return Files.writeString(descriptions.resolve(name + ".yaml"), description + "name: " + name);
  }
}
