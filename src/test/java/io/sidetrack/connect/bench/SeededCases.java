package io.sidetrack.connect.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.cli.StoppedConnectorFixture;
import io.sidetrack.connect.rig.InstalledCli;
import io.sidetrack.connect.rig.Programs;
import io.sidetrack.connect.triage.codec.JsonTrees;
import java.time.Instant;
import java.util.Map;

/**
 * Dead cases that are written straight into a connector's topics, and the commands that are timed
 * on them. Each time is in seconds, from the launcher's start to its exit, in a 512 MB heap.
 */
final class SeededCases {
  private final BenchEnvironment environment;
  private final String connector;
  private final int count;

  SeededCases(BenchEnvironment environment, int count) {
    this.environment = environment;
    this.count = count;
    connector = environment.uniqueName("cli");
    new StoppedConnectorFixture(environment.kafka(), connector).badOrders(count, Instant.now());
    environment.progress("%,d cases planted".formatted(count));
  }

  double timeStatus(InstalledCli cli) {
    return time(cli, "dead", "status", connector, "--json");
  }

  double timeReplay(InstalledCli cli) {
    return time(cli, "pending", "replay", connector, "--json", "--all", "--yes", "--wait", "0");
  }

  long requests() {
    return environment.kafka().count(connector + "-retry-1");
  }

  /** The command must print the number of cases in {@code countField}, and no error. */
  private double time(InstalledCli cli, String countField, String... arguments) {
    Map<String, String> variables =
        Map.of(
            "SIDETRACK_OPTS",
            "-Xmx512m",
            "SIDETRACK_BOOTSTRAP_SERVER",
            environment.broker().bootstrapServers());
    long start = System.nanoTime();
    Programs.Result result = cli.run(variables, arguments);
    double seconds = (System.nanoTime() - start) / 1e9;
    assertThat(result.err()).isEmpty();
    assertThat(JsonTrees.read(result.out()).path(countField).asInt()).isEqualTo(count);
    return seconds;
  }
}
