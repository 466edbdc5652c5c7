package io.sidetrack.connect.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.cli.output.RecordJson;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.LocalBroker;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Ports;
import io.sidetrack.connect.rig.Sandbox;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.junit.jupiter.api.Test;

/**
 * Each mistake gives a one-line error and a non-zero exit code, and a record's text never acts as a
 * terminal escape or a spreadsheet formula.
 */
@OnRig
class MistakesIT {
  @Test
  void anAddressWhereNoBrokerAnswers() throws IOException {
    try (ServerSocket silent = new ServerSocket(0, 50, InetAddress.getByName(Ports.HOST))) {
      String address = Ports.HOST + ":" + silent.getLocalPort();

      assertThat(new Cli(address).spawn(Map.of(), "status").failure(ExitCode.ERROR))
          .contains(address);
    }
  }

  @Test
  void aWrongPasswordInAFileSavedOnWindows(Sandbox box) throws IOException {
    int port = Ports.free();
    String module = "org.apache.kafka.common.security.plain.PlainLoginModule required ";
    LocalBroker broker =
        box.own(
            LocalBroker.builder()
                .listener("SASL_PLAINTEXT", port)
                .set("sasl.enabled.mechanisms", "PLAIN")
                .set(
                    "listener.name.sasl_plaintext.plain.sasl.jaas.config",
                    module + "user_ada=\"right\";")
                .start());
    String settings =
        "\ufeffsecurity.protocol = SASL_PLAINTEXT \r\n\r\nsasl.mechanism=PLAIN\r\nsasl.jaas.config="
            + module
            + "\\\r\n  username=\"ada\" password=\"%s\";\r\n\r\n";
    Path file = Folders.scratch("cli").resolve("client.properties");
    Cli cli = new Cli(Ports.HOST + ":" + port);

    Files.writeString(file, settings.formatted("right"));
    assertThat(cli.run("status", "--command-config", file, "--json").ok().json()).isEmpty();
    new StoppedConnectorFixture(broker.kafka(), "shop").badOrders(2, Instant.now());
    assertThat(cli.run("status", "--command-config", file).ok().out())
        .containsPattern("shop +not running +2 +0 +0 ");

    Files.writeString(file, settings.formatted("hunter2"));
    assertThat(cli.run("status", "--command-config", file).failure(ExitCode.ERROR))
        .contains("password")
        .doesNotContain("hunter2");
  }

  @Test
  void wrongNamesAndExpressions(Sandbox box) {
    StoppedConnectorFixture sink = new StoppedConnectorFixture(box.kafka(), box.name("sink"));
    sink.badOrders(3, Instant.now());
    Cli cli = Cli.of(box);

    assertThat(cli.run("status", "no such/sink").failure(ExitCode.ERROR))
        .contains("No wrapped connector is named 'no such/sink'");
    assertThat(cli.run("list", "--topic", box.name("none")).failure(ExitCode.ERROR))
        .contains("no topic " + box.name("none"));
    assertThat(
            cli.run("discard", sink.name(), "-y", "--where", "value.amont < 0")
                .failure(ExitCode.BAD_INPUT))
        .contains("no answer for 3 of 3", "amont");
    assertThat(cli.run("replay", sink.name(), "-y", "--all", "--set", "amount=value.amont").out())
        .contains("3 refused", "amont");
    assertThat(box.kafka().count(sink.name() + "-retry-1")).isZero();
  }

  @Test
  void recordTextDrivesNoTerminalAndBecomesNoFormula(Sandbox box) throws IOException {
    String noisy = "=1+1\u001b[2J\u001b]0;title\u0007\u009b31m\u202e\r;@SUM(A1)\n+2";
    byte[] bytes = KafkaTestClient.bytes(noisy);
    StoppedConnectorFixture sink = new StoppedConnectorFixture(box.kafka(), box.name("sink"));
    sink.dead(
        Instant.now(),
        List.of(new RecordBytes(bytes, bytes, List.of(new RecordHeader(noisy, bytes)))),
        offset -> Failure.of(noisy, noisy));
    Cli cli = Cli.of(box);

    for (String command :
        List.of(
            "status",
            "list",
            "show --trace",
            "export",
            "replay --all --dry-run --set key='x' --set value=null")) {
      for (String form : List.of("", " --json")) {
        Cli.Run run = cli.run((Object[]) (command + " " + sink.name() + form).split(" ")).ok();
        assertThat(run.out() + run.err())
            .as(command + form)
            .contains("=1+1")
            .doesNotContainPattern("[\\p{Cc}\\p{Cf}&&[^\\n]]");
      }
    }
    assertThat(cli.run("export", sink.name()).json().path("key").asText()).isEqualTo(noisy);

    String csv = cli.run("export", sink.name(), "--format", "csv").ok().out();
    List<CSVRecord> rows = CSVParser.parse(csv, CSVFormat.RFC4180).getRecords();
    assertThat(rows).hasSize(2);
    assertThat(rows.get(1).get(RecordJson.FIELDS.indexOf("key"))).startsWith("'=1+1");
    assertThat(rows.get(1)).noneMatch(Pattern.compile("(^|[;\\n])[=+@]|\u001b").asPredicate());
  }
}
