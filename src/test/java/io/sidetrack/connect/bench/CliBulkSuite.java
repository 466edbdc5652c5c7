package io.sidetrack.connect.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.rig.Broker;
import io.sidetrack.connect.rig.InstalledCli;
import io.sidetrack.connect.rig.MavenJars;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Programs;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Times status and a bulk replay on a million cases. No connector runs, so a replay is timed until
 * Kafka has its requests.
 */
final class CliBulkSuite implements Suite {
  @Override
  public void run(BenchEnvironment environment) {
    MarkdownTable table = new MarkdownTable("The CLI on many cases", "measure", "result", "goal");
    InstalledCli cli = InstalledCli.unzip(InstalledCli.ARCHIVE, "cli");
    cli.makeClassArchive();
    int count = environment.scaledSize(1_000_000);
    SeededCases cases = new SeededCases(environment, count);
    Measurements status = new Measurements();
    for (int round = 0; round < environment.rounds(3); round++) {
      status.add(cases.timeStatus(cli));
    }
    table.row("status on %,d cases, s".formatted(count), status.format("%.1f"), "under 15");
    Measurements replay = new Measurements();
    Measurements reference = new Measurements();
    for (int round = 1; round <= environment.rounds(1); round++) {
      replay.add(count / cases.timeReplay(cli));
      assertThat(cases.requests()).isEqualTo((long) round * count);
      reference.add(producerPerfTest(environment, count));
    }
    environment.print(
        table
            .row(
                "replay of %,d cases, requests/s".formatted(count),
                replay.format("%,.0f"),
                "at least %,.0f".formatted(Math.min(20_000, reference.median() / 2)))
            .row("kafka-producer-perf-test, records/s", reference.format("%,.0f"), ""));
  }

  /** Kafka's own tool, with its defaults and records the size of an order. */
  private static double producerPerfTest(BenchEnvironment environment, int count) {
    String topic = environment.uniqueName("reference");
    environment.kafka().createTopic(topic, 1, Map.of());
    String output =
        Programs.run(
                List.of(
                    Programs.JAVA,
                    "-cp",
                    MavenJars.of("org.apache.kafka:kafka-tools:" + Broker.VERSION) + "/*",
                    "org.apache.kafka.tools.ProducerPerformance",
                    "--bootstrap-server=" + environment.broker().bootstrapServers(),
                    "--topic=" + topic,
                    "--num-records=" + count,
                    "--record-size=" + Order.BYTES,
                    "--throughput=-1"))
            .orThrow();
    return Pattern.compile("([\\d.]+) records/sec")
        .matcher(output)
        .results()
        .mapToDouble(rate -> Double.parseDouble(rate.group(1)))
        .reduce((earlier, total) -> total)
        .orElseThrow();
  }
}
