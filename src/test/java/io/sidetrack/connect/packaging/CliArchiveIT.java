package io.sidetrack.connect.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.sidetrack.connect.cli.Main;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.InstalledCli;
import io.sidetrack.connect.rig.Programs;
import io.sidetrack.connect.version.Version;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;

/** The CLI's archive, installed as the manual says, far from the checkout. */
@DisabledIfSystemProperty(named = "quick", matches = ".*", disabledReason = "-Dquick builds none")
class CliArchiveIT {
  private static Path home;

  @BeforeAll
  static void install() {
    home = InstalledCli.unzip(InstalledCli.ARCHIVE, "with spaces").home();
  }

  @Test
  void runsThroughALink() throws IOException {
    Path link = Folders.scratch("bin").resolve("sidetrack");
    Files.createSymbolicLink(link, home.resolve("bin/sidetrack"));

    assertThat(
            Programs.run(
                List.of(link.toString(), "--version"), Map.of("SIDETRACK_CACHE_DIR", "none")))
        .isEqualTo(new Programs.Result(0, "sidetrack " + Version.CURRENT + "\n", ""));
  }

  @Test
  void saysWhenThereIsNoJava() {
    Programs.Result result =
        Programs.run(
            List.of(home.resolve("bin/sidetrack").toString()),
            Map.of("JAVA_HOME", Folders.scratch("no-java").toString()));

    assertThat(result.exitCode()).isNotZero();
    assertThat(result.err()).hasLineCount(1).contains("Java 17", "JAVA_HOME");
  }

  @Test
  void keepsTheJvmsWarningsOffStandardOutput() {
    Programs.Result result =
        Programs.run(
            List.of(home.resolve("bin/sidetrack").toString(), "--version"),
            Map.of("SIDETRACK_OPTS", "-Xmx64m -Xmn128m", "SIDETRACK_CACHE_DIR", "none"));

    assertThat(result.out()).isEqualTo("sidetrack " + Version.CURRENT + "\n");
    assertThat(result.err()).contains("[warning]");
  }

  @Test
  void startsFromAClassDataArchiveButNotFromACorruptOne() throws IOException {
    // Java 17 archives only its own classes if the jars' path has a space.
    InstalledCli cli = InstalledCli.unzip(InstalledCli.ARCHIVE, "cli");
    Path archive = cli.makeClassArchive();
    Map<String, String> logging = Map.of("SIDETRACK_OPTS", "-Xlog:class+load");
    String mapped = Main.class.getName() + " source: shared objects file";
    assertThat(cli.run(logging, "--version").orThrow()).contains(mapped);

    Files.setPosixFilePermissions(archive, PosixFilePermissions.fromString("rw-------"));
    try (FileChannel file = FileChannel.open(archive, StandardOpenOption.WRITE)) {
      file.write(ByteBuffer.allocate(1 << 20), file.size() / 2);
    }
    // The lock spares this test the seconds that a new archive would take.
    Files.createDirectory(Path.of(archive + ".lock"));

    Programs.Result result = cli.run(logging, "--version");
    assertThat(result.orThrow()).contains("sidetrack " + Version.CURRENT).doesNotContain(mapped);
    assertThat(result.err()).isEmpty();
  }

  @Test
  void bashCompletesAnOption() {
    String script =
        """
        source "$0"
        COMP_LINE='sidetrack --vers' COMP_WORDS=(sidetrack --vers) COMP_CWORD=1
        _complete_sidetrack
        echo "${COMPREPLY[@]}"
        """;
    String completion = home.resolve("completion/sidetrack.bash").toString();

    assertThat(Programs.run(List.of("bash", "-c", script, completion)).orThrow())
        .isEqualTo("--version\n");
  }

  @Test
  void theSbomListsEveryJar() throws IOException {
    JsonNode sbom = new ObjectMapper().readTree(home.resolve("doc/sbom.cdx.json").toFile());
    List<JsonNode> components = new ArrayList<>(List.of(sbom.at("/metadata/component")));
    sbom.path("components").forEach(components::add);

    assertThat(components)
        .map(jar -> jar.path("name").asText() + "-" + jar.path("version").asText() + ".jar")
        .containsAll(
            Folders.list(home.resolve("lib")).stream().map(f -> f.toFile().getName()).toList());
  }
}
