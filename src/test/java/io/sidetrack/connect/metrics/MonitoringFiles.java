package io.sidetrack.connect.metrics;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.sidetrack.connect.rig.ExampleConfigs;
import io.sidetrack.connect.rig.Unchecked;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** The files in {@code config/monitoring}. */
final class MonitoringFiles {
  static final Path EXPORTER = ExampleConfigs.FOLDER.resolve("monitoring/jmx-exporter.yaml");
  static final Path ALERTS = EXPORTER.resolveSibling("prometheus-alerts.yaml");
  static final Path DASHBOARD = EXPORTER.resolveSibling("grafana-dashboard.json");

  private static final Pattern METRIC = Pattern.compile("\\b(sidetrack|kafka)_\\w+");

  private MonitoringFiles() {}

  static JsonNode alerts() {
    return Unchecked.get(() -> new YAMLMapper().readTree(ALERTS.toFile()));
  }

  static JsonNode dashboard() {
    return Unchecked.get(() -> new ObjectMapper().readTree(DASHBOARD.toFile()));
  }

  static List<String> metricsIn(String text) {
    return METRIC.matcher(text).results().map(MatchResult::group).distinct().toList();
  }
}
