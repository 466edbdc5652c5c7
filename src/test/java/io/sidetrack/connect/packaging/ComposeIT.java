package io.sidetrack.connect.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.Programs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The compose file, as far as it can be checked with no Docker engine. */
class ComposeIT {
  @Test
  void describesTheWholeStackOnLoopback() throws IOException {
    JsonNode services = new ObjectMapper().readTree(config("a-token").orThrow()).path("services");

    assertThat(services.fieldNames())
        .toIterable()
        .containsExactlyInAnyOrder("kafka", "registry", "postgres", "worker", "console");
    assertThat(services.findValuesAsText("host_ip"))
        .hasSameSizeAs(services.findValues("published"))
        .containsOnly("127.0.0.1");
    assertThat(services.findValues("build"))
        .hasSize(2)
        .allSatisfy(
            build ->
                assertThat(
                        Path.of(build.path("context").asText(), build.path("dockerfile").asText()))
                    .content()
                    .contains(" AS " + build.path("target").asText() + "\n"));
  }

  @Test
  void asksForTheConsolesToken() {
    Programs.Result result = config("");

    assertThat(result.exitCode()).isNotZero();
    assertThat(result.err()).contains("SIDETRACK_CONSOLE_TOKEN");
  }

  private static Programs.Result config(String token) {
    return Programs.run(
        List.of(
            Programs.require("docker-compose").toString(),
            "--file=" + Folders.PROJECT.resolve("docker/compose.yaml"),
            "config",
            "--format=json"),
        Map.of("POSTGRES_PASSWORD", "a-password", "SIDETRACK_CONSOLE_TOKEN", token));
  }
}
