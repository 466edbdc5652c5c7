package io.sidetrack.connect.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.rig.Folders;
import java.nio.file.Files;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;

class RunbookTest {
  @Test
  void eachAlertPointsToItsEntry() throws Exception {
    List<String> runbook = Files.readAllLines(Folders.PROJECT.resolve("docs/runbook.md"));
    List<JsonNode> alerts = MonitoringFiles.alerts().findParents("alert");

    assertThat(alerts).isNotEmpty();
    for (JsonNode alert : alerts) {
      String name = alert.get("alert").asText();
      assertThat(runbook).contains("## " + name);
      assertThat(alert.at("/annotations/runbook").asText())
          .isEqualTo("docs/runbook.md#" + name.toLowerCase(Locale.ROOT));
    }
  }
}
