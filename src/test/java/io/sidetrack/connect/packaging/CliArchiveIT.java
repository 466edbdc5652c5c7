package io.sidetrack.connect.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.Programs;
import io.sidetrack.connect.version.Version;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;

/** The CLI's archive, installed as the manual says, far from the checkout. */
@DisabledIfSystemProperty(named = "quick", matches = ".*", disabledReason = "-Dquick builds none")
class CliArchiveIT {
  private static final String NAME = "sidetrack-cli-" + Version.CURRENT;

  private static Path home;

  @BeforeAll
  static void install() {
    Path folder = Folders.scratch("with spaces");
    String archive = Folders.TARGET.resolve(NAME + ".zip").toString();
    Programs.run(List.of(Programs.require("unzip").toString(), archive, "-d", folder.toString()))
        .orThrow();
    home = folder.resolve(NAME);
  }

  @Test
  void runsThroughALink() throws IOException {
    Path link = Folders.scratch("bin").resolve("sidetrack");
    Files.createSymbolicLink(link, home.resolve("bin/sidetrack"));

    assertThat(Programs.run(List.of(link.toString(), "--version")))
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
            Map.of("SIDETRACK_OPTS", "-Xmx64m -Xmn128m"));

    assertThat(result.out()).isEqualTo("sidetrack " + Version.CURRENT + "\n");
    assertThat(result.err()).contains("[warning]");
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
