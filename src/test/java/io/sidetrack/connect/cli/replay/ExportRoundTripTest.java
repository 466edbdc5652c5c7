package io.sidetrack.connect.cli.replay;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sidetrack.connect.cli.output.JsonOutput;
import io.sidetrack.connect.cli.output.RecordJson;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.query.StoredRecord;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** However odd a record is, it can be exported, and an unedited export replays the same bytes. */
class ExportRoundTripTest {
  private static final RecordCodecs CODECS = new RecordCodecs(Map.of(), Map.of());

  @TempDir Path folder;

  static Stream<byte[]> oddBytes() {
    return Stream.concat(
        Stream.of(
                "",
                "null",
                "007",
                " 1.0 ",
                "\"quoted\"",
                "line\r\nbreak\u202e",
                "{ \"a\": [1e3, 1.50, -0, -0.0, 0.00000001, 12345678901234567890123] }",
                "{\"a\":1e99999}",
                "{\"a\":1e-99999999}",
                "{\"a\":" + "9".repeat(5000) + "}",
                "{\"a\":1,\"a\":2}",
                "{\"a\":\"\\ud800\"}",
                "{\"" + "n".repeat(60_000) + "\":1}",
                "[".repeat(90) + "]".repeat(90),
                "[".repeat(5000) + "]".repeat(5000),
                "{\"schema\":{\"type\":\"double\"},\"payload\":1e300}",
                "{\"schema\":{\"type\":\"nonsense\"},\"payload\":1}",
                "{\"schema\":null,\"payload\":null}")
            .map(KafkaTestClient::bytes),
        Stream.of(null, new byte[] {0, 0, 0, 0, 1, 2}, new byte[] {-1, -2}));
  }

  private static StoredRecord letterOf(byte[] bytes) {
    return StoredRecord.of(new ConsumerRecord<>("dlq", 0, 0, bytes, bytes), "orders");
  }

  @ParameterizedTest(name = "{index}")
  @MethodSource("oddBytes")
  void keepsTheBytes(byte[] bytes) throws IOException {
    StoredRecord stored = letterOf(bytes);
    ObjectNode json = RecordJson.toFullJson(stored, CODECS);

    for (String text : List.of(JsonOutput.toOneLineJson(json), JsonOutput.toPrettyJson(json))) {
      RecordBytes replayed =
          EditedRecords.read(Files.writeString(folder.resolve("export"), text))
              .apply(stored, CODECS);

      assertThat(replayed.key()).isEqualTo(bytes);
      assertThat(replayed.value()).isEqualTo(bytes);
    }
  }

  @Test
  void smallDecimalsAreWrittenInFull() {
    StoredRecord stored = letterOf(KafkaTestClient.bytes("{\"fee\":0.00000001}"));

    assertThat(JsonOutput.toOneLineJson(RecordJson.toFullJson(stored, CODECS)))
        .contains("\"fee\":0.00000001");
  }
}
