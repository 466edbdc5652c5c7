package io.sidetrack.connect.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.cli.output.HeadersJson;
import io.sidetrack.connect.cli.output.JsonOutput;
import io.sidetrack.connect.cli.replay.EditedRecords;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.triage.codec.JsonTrees;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Wrong options and files are refused before the command contacts a cluster. */
class OptionsTest {
  private static final String LINE = "{\"id\":\"orders-0@%d\",\"value\":{\"name\":\"Zoë\"}}";

  @TempDir Path folder;

  private static String refusal(String... arguments) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    int exit = Main.run(new PrintWriter(out), new PrintWriter(err), arguments);
    return new Cli.Run(exit, out.toString(), err.toString()).failure(ExitCode.BAD_INPUT);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          list                                    | Name a connector
          list shop orders                        | topic-partition@offset
          list shop --where value.amount<         | line 1, column 14
          list shop --where 1+1                   | must give a bool
          list shop --where has(error.cod)        | column 5: error has no field 'cod'. Did you mean error.code?
          list shop --where size(error.classes)>0 | error has no field 'classes'
          list shop --since 01/02/2025            | is not a time
          list shop --since 2025-03-01T14:00      | with its zone
          list shop --cause timeout               | takes a fingerprint
          list shop --limit 0                     | whole number
          list shop --origin-topic orders         | goes with --topic
          replay shop                             | Say which records
          replay shop --all --set amount          | PATH = EXPRESSION
          replay shop --all --scan-source         | goes with --topic
          replay shop --all --to-topic side       | Say where the records go
          replay --all --topic dlq                | Say where the records go
          replay --all --topic dlq --to-topic dlq | the DLQ itself
          replay shop --from-file absent.jsonl    | no file absent.jsonl
          discard shop --all --topic dlq          | Only an open case
          skip shop                               | either ids or --cause
          skip shop orders-0@5 --cause 3f         | either ids or --cause
          skip shop orders                        | topic-partition@offset
          skip shop --cause 42703x                | takes one fingerprint
          status shop --max-wait soon             | is not a duration
          stats                                   | Did you mean
          """)
  void namesTheFault(String line, String message) {
    assertThat(refusal(line.split(" "))).contains(message);
  }

  @Test
  void anExportIsReadHoweverItWasSaved() throws IOException {
    String one = LINE.formatted(1);
    String two = LINE.formatted(2);
    List<byte[]> forms =
        List.of(
            (one + "\n" + two).getBytes(UTF_8),
            ("\ufeff\r\n" + one + " \r\n\r\n" + two + "\r\n\r\n").getBytes(UTF_8),
            (one + "\r" + two + "\r").getBytes(UTF_8),
            (one + "\n" + two).getBytes(StandardCharsets.UTF_16),
            ("[" + one + ",\n" + two + "]").getBytes(UTF_8));
    for (byte[] form : forms) {
      EditedRecords edits = EditedRecords.read(Files.write(folder.resolve("export"), form));

      assertThat(edits.ids()).map(RecordAddress::offset).containsExactlyInAnyOrder(1L, 2L);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {"id":"orders-0@2","value":{"a":1,}}      | at line 3
          {"id":"orders-0@2","value":{"a":1,"a":2}} | Duplicate field
          {"id":"orders-0@1"}                       | line 3: orders-0@1 is also on line 1
          {"id":"orders-0@2","Value":{}}            | line 3: an export has no field "Value"
          {"id":"orders-0@2","headers":{"a":"b"}}   | line 3: Write headers as
          {"id":"2"}                                | line 3: '2' is not a record's id
          "id","topic"                              | not CSV
          """)
  void aFaultAnywhereInAnExportStopsTheReplay(String line, String message) throws IOException {
    Path file = Files.writeString(folder.resolve("export"), LINE.formatted(1) + "\n\n" + line);

    assertThat(refusal("replay", "shop", "--from-file", file.toString())).contains(message);
  }

  @Test
  void headersSurviveAnExport() {
    List<Header> headers =
        List.of(
            new RecordHeader("twice", "é".getBytes(UTF_8)),
            new RecordHeader("twice", new byte[] {(byte) 0xc3}),
            new RecordHeader("empty", new byte[0]),
            new RecordHeader("none", null));

    assertThat(
            HeadersJson.read(JsonTrees.read(JsonOutput.toOneLineJson(HeadersJson.write(headers)))))
        .isEqualTo(headers);
  }
}
