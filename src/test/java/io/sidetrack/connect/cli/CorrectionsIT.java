package io.sidetrack.connect.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.cli.output.JsonOutput;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Programs;
import io.sidetrack.connect.rig.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Corrections from the CLI and the reprocessor, into a Debezium sink that has {@code
 * delete.enabled=true} and reads keys and values with JsonConverter's envelope.
 */
@OnRig
class CorrectionsIT {
  @TempDir Path folder;
  private Sandbox box;
  private Cli cli;
  private String topic;
  private DeployedConnector sink;

  @Test
  void aCorrectionLandsOrIsRefusedBeforeSending(Sandbox box) throws IOException {
    this.box = box;
    cli = Cli.of(box);
    topic = box.topic("orders", 1);
    Order.createTable(box.database(), topic);
    // Offsets 0 to 2 are bad updates of the rows that exist, 3 has no key, and 4 to 6 are new
    // orders.
    box.database()
        .execute("INSERT INTO " + topic + " SELECT n, 'c', 1 FROM generate_series(1, 3) n");
    for (int id = 1; id <= 7; id++) {
      Order order = Order.bad(id);
      // A reprocessor's rule can set a value to null only if its schema is optional.
      String value = id == 3 ? order.json().replace("]}", "],\"optional\":true}") : order.json();
      box.kafka().send(KafkaTestClient.record(topic, id == 4 ? null : order.structKey(), value));
    }
    Map<String, String> config = ConnectorConfigs.debeziumWithDeletes(box.database(), topic);
    // No built-in rule knows the error for a missing key, so that record would be retried first.
    config.put("sidetrack.rules", "all");
    config.put("sidetrack.rules.all.when", "true");
    config.put("sidetrack.rules.all.verdict", "dead-letter");
    sink = box.deploy(box.wrap(config));
    cli.awaitCases(sink, 7, 0);

    aNullValueNeedsMoreThanYes();
    aTerminalAsksAboutTheDeleteSeparately();
    aKeyNeedsItsEnvelope();
    aRepairFileGivesTheReprocessorsBytes();
    restoreSendsTheOriginalByteForByte();
    aPlainFileOfRulesAddsAField();
  }

  private void aNullValueNeedsMoreThanYes() throws IOException {
    assertThat(replay(id(0), "--set", "value=null", "--dry-run").ok().out())
        .contains("! This is a delete", "--allow-delete");
    JsonNode planned = replay(id(0), "--set", "value=null", "--dry-run", "--json").ok().json();
    assertThat(planned.at("/0/delete").asBoolean()).isTrue();
    assertThat(planned.at("/0/unchecked").isNull()).isTrue();

    Path export = write("{\"id\":\"" + id(0) + "\",\"value\":null}");
    assertThat(replay(id(0), "--set", "value=null", "--yes").expect(ExitCode.ATTENTION).out())
        .contains("1 refused", "needs --allow-delete");
    assertThat(replay("--from-file", export, "--yes").expect(ExitCode.ATTENTION).out())
        .contains("needs --allow-delete");
    assertThat(rowIds()).containsExactly("1", "2", "3");

    assertThat(replay("--from-file", export, "--yes", "--allow-delete").ok().out())
        .contains("1 delivered", "makes 1 delete");
    assertThat(rowIds()).containsExactly("2", "3");
  }

  private void aTerminalAsksAboutTheDeleteSeparately() throws IOException {
    assertThat(deleteInATerminal("y\nn\n")).contains("Really send 1 delete?", "Nothing was sent.");
    assertThat(rowIds()).containsExactly("2", "3");

    assertThat(deleteInATerminal("y\ny\n")).contains("1 delivered");
    assertThat(rowIds()).containsExactly("3");
  }

  /** Runs the command under {@code script}, which gives it a terminal and types the answers. */
  private String deleteInATerminal(String answers) throws IOException {
    String command = "\"$CLI\" replay %s %s --set value=null".formatted(sink.name(), id(1));
    return Programs.run(
            List.of(
                "sh",
                "-c",
                "\"$0\" -qc \"$1\" /dev/null < \"$2\"",
                Programs.require("script").toString(),
                command,
                write(answers).toString()),
            Map.of(
                "CLI",
                Folders.PROJECT.resolve("bin/sidetrack").toString(),
                "SIDETRACK_BOOTSTRAP_SERVER",
                cli.bootstrapServers()))
        .out();
  }

  private void aKeyNeedsItsEnvelope() {
    assertThat(replay(id(3), "--set", "key={'id': 4}", "--yes").expect(ExitCode.ATTENTION).out())
        .contains("1 refused", "could not read the key", "needs the envelope");

    replay(id(3), "--set", "key=" + Order.bad(4).structKey(), "--set", "amount=4", "--yes").ok();
    assertThat(rowIds()).containsExactly("3", "4");
  }

  /**
   * The rules leave order 5 negative, so each replay of it comes back to the DLQ with the bytes
   * that were sent. They also make order 3 a delete.
   */
  private void aRepairFileGivesTheReprocessorsBytes() throws IOException {
    Map<String, String> config = new TreeMap<>();
    config.put("connector.class", "io.sidetrack.connect.ReprocessorSourceConnector");
    Stream.of("key", "value", "header")
        .forEach(part -> config.put(part + ".converter", ConnectorConfigs.BYTES_CONVERTER));
    box.broker().clientSettings().forEach((key, v) -> config.put("sidetrack.kafka." + key, v));
    config.put("reprocess.connector", sink.name());
    config.put("reprocess.where", "value.id in [3, 5]");
    config.put("reprocess.rate", "100");
    config.put("reprocess.repair", "set amount = -7; set value = null if value.id == 3");
    config.put("reprocess.transforms", "key");
    config.put("reprocess.transforms.key.type", "io.sidetrack.connect.transforms.Repair$Key");
    config.put("reprocess.transforms.key.rules", "set id = 50 if key.id == 5");
    Path file = write(JsonOutput.toPrettyJson(Map.of("name", "fix", "config", config)));

    Cli.Run dryRun = replay("--repair", file, "--all", "--dry-run").ok();
    assertThat(dryRun.out())
        .contains("+ key.id: 50", "Would replay 2 records")
        .doesNotContain(id(5));
    assertThat(dryRun.err())
        .contains("only a reprocessor applies reprocess.rate", "selects 2 of the 4");
    assertThat(replay("--repair", file, id(5), "--yes").expect(ExitCode.ATTENTION).out())
        .contains("does not select it");
    assertThat(cli.run("replay", "other", "--repair", file, "--all").failure(ExitCode.BAD_INPUT))
        .contains("reprocess.connector is " + sink.name());

    DeployedConnector reprocessor = box.deploy("fix", config);
    String fromReprocessor = bytesOf(sink.awaitDeadLetters(8).get(7));
    sink.await().until(() -> !rowIds().contains("3"));
    assertThat(reprocessor.log()).contains("has corrected " + id(2) + ". This is a delete");
    cli.awaitCases(sink, 3, 0);

    replay("--repair", file, "--all", "--restore", "--yes").expect(ExitCode.ATTENTION);
    assertThat(bytesOf(sink.awaitDeadLetters(9).get(8)))
        .isEqualTo(fromReprocessor)
        .contains("-7", "50");
  }

  private void restoreSendsTheOriginalByteForByte() {
    assertThat(replay(id(4), "--restore", "--set", "amount=-value.amount", "--dry-run").ok().out())
        .contains("+ key.id: 5", "+ value.amount: 105");
    Map<String, String> editor = Map.of("VISUAL", "perl -pi -e s/-105,/55,/");
    assertThat(
            cli.spawn(editor, "replay", sink.name(), id(4), "--restore", "--edit", "--dry-run")
                .ok()
                .out())
        .contains("+ key.id: 5", "+ value.amount: 55");

    replay(id(4), "--restore", "--yes").expect(ExitCode.ATTENTION);
    assertThat(bytesOf(sink.awaitDeadLetters(10).get(9)))
        .isEqualTo(Order.bad(5).structKey() + "\n" + Order.bad(5).json());
  }

  private void aPlainFileOfRulesAddsAField() throws IOException {
    box.database().execute("ALTER TABLE " + topic + " ADD currency text");
    Path rules = write("set amount = -value.amount\ndefault currency = 'EUR'\n");

    replay("--repair", rules, id(5), id(6), "--yes").ok();
    assertThat(box.database().column("SELECT currency FROM " + topic + " WHERE id > 5"))
        .containsExactly("EUR", "EUR");
  }

  private static String bytesOf(ConsumerRecord<byte[], byte[]> record) {
    return Stream.of(record.key(), record.value())
        .map(KafkaTestClient::text)
        .collect(joining("\n"));
  }

  private Cli.Run replay(Object... arguments) {
    return cli.run(Stream.concat(Stream.of("replay", sink.name()), Stream.of(arguments)).toArray());
  }

  private Path write(String text) throws IOException {
    return Files.writeString(Files.createTempFile(folder, "input", ""), text);
  }

  private String id(int offset) {
    return topic + "-0@" + offset;
  }

  private List<String> rowIds() {
    return box.database().column("SELECT id FROM " + topic + " ORDER BY id");
  }
}
