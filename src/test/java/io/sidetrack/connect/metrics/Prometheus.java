package io.sidetrack.connect.metrics;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.rig.ChildProcess;
import io.sidetrack.connect.rig.ConnectApi;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.Ports;
import io.sidetrack.connect.rig.Programs;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A Prometheus on loopback that scrapes one exporter every second, and runs the shipped alerts. */
final class Prometheus implements AutoCloseable {
  private final ConnectApi api;
  private final ChildProcess process;

  Prometheus(String exporter) throws IOException {
    String address = Ports.HOST + ":" + Ports.free();
    api = new ConnectApi("http://" + address);
    Path folder = Folders.scratch("prometheus");
    String config =
        """
        global: {scrape_interval: 1s, evaluation_interval: 1s}
        rule_files: ['%s']
        scrape_configs: [{job_name: connect, static_configs: [{targets: ['%s']}]}]
        """
            .formatted(MonitoringFiles.ALERTS, exporter);
    process =
        new ChildProcess(
            "prometheus",
            List.of(
                Programs.require("prometheus").toString(),
                "--config.file=" + Files.writeString(folder.resolve("prometheus.yml"), config),
                "--storage.tsdb.path=" + folder.resolve("data"),
                "--web.listen-address=" + address));
    process.start(() -> api.send("GET", "/-/ready", null).status() == 200);
  }

  /** The series that an expression gives now. */
  JsonNode query(String expression) {
    return api.get("/api/v1/query?query=" + URLEncoder.encode(expression, UTF_8))
        .at("/data/result");
  }

  /** The one value that an expression gives now, or nothing. */
  String value(String expression) {
    return query(expression).at("/0/value/1").asText();
  }

  JsonNode rules() {
    return api.get("/api/v1/rules");
  }

  @Override
  public void close() {
    process.close();
  }
}
