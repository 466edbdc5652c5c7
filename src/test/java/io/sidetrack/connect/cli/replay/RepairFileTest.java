package io.sidetrack.connect.cli.replay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.cli.io.BadInputException;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RepairFileTest {
  private static final SinkRecord ORDER =
      new SinkRecord("orders", 0, null, Map.of(), null, Map.of("amount", -5L), 0);

  @TempDir Path folder;

  private RepairFile read(String text) {
    return RepairFile.read(Unchecked.get(() -> Files.writeString(folder.resolve("fix"), text)));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "set amount = -value.amount; default note = '#1; // a'",
        "\ufeff# Don't ask\r\n\r\n  SET amount =\r\n -value.amount // why\r\ndefault note = '#1; // a';\r\n",
        "// From reprocess.repair\nset amount = -value.amount\ndefault note = '#1; // a'",
        "\ufeff# Fix\r\nreprocess.repair = set amount = -value.amount; \\\r\n default note = '#1; // a' \r\n",
        "{\"reprocess.repair\": \"set amount = -value.amount; default note = '#1; // a'\"}",
        """
        apiVersion: kafka.strimzi.io/v1beta2
        kind: KafkaConnector
        metadata: {name: fix}
        spec:
          class: io.sidetrack.connect.ReprocessorSourceConnector
          config:
            reprocess.repair: "set amount = -value.amount; default note = '#1; // a'"
        """
      })
  void readsRulesInEachForm(String text) {
    assertThat(read(text).rules().apply(ORDER).value())
        .isEqualTo(Map.of("amount", 5L, "note", "#1; // a"));
  }

  @Test
  void runsTheRepairTransformsAfterTheRulesAndInTheirListedOrder() {
    RepairFile file =
        read(
            """
            reprocess.transforms=b, a
            reprocess.transforms.a.type=io.sidetrack.connect.transforms.Repair$Key
            reprocess.transforms.a.rules=set id = value.amount
            reprocess.transforms.b.type=io.sidetrack.connect.transforms.Repair$Value
            reprocess.transforms.b.rules=set amount = value.amount + 1
            reprocess.repair=set amount = -value.amount
            """);

    assertThat(file.rules().apply(ORDER).key()).isEqualTo(Map.of("id", 6L));
  }

  @Test
  void theExampleKeepsItsConditionAndNamesWhatIsNotApplied() {
    RepairFile file = RepairFile.read(Folders.PROJECT.resolve("config/reprocessor.json"));

    assertThat(file.where().needsBytes()).isTrue();
    assertThat(file.note()).contains("only a reprocessor applies reprocess.reason.");
  }

  @Test
  void aSubjectAloneIsACorrection() {
    assertThat(read("reprocess.avro.subject=orders-value").avroSubject()).isEqualTo("orders-value");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          reprocess.wehre=false                                | reprocess.wehre is not a setting
          Reprocess.Where=false                                | Reprocess.Where is not a setting
          reprocess.where=value.amount <                       | reprocess.where
          reprocess.where=error.cod == '1'                     | cannot work as written
          reprocess.repair=                                    | nothing to run
          reprocess.repair=set a = '${file:/x:y}'              | config provider
          reprocess.repair=set a = 'é'                         | Latin-1
          reprocess.transforms=t~reprocess.transforms.t.type=X | runs only Repair$Value
          reprocess.transforms=t~reprocess.transforms.t.type=Repair$Key~reprocess.transforms.t.predicate=p | has a predicate
          """)
  void refusesAConfigThatItWouldNotRunAsAReprocessorDoes(String lines, String message) {
    assertThatThrownBy(() -> read("reprocess.repair=remove a\n" + lines.replace('~', '\n')))
        .isInstanceOf(BadInputException.class)
        .hasMessageStartingWith(folder.resolve("fix").toString())
        .hasMessageContaining(message);
  }

  @Test
  void refusesAFileWithNoRules() {
    assertThatThrownBy(() -> read("")).hasMessageContaining("it is empty");
    assertThatThrownBy(() -> read("# later\n")).hasMessageContaining("at least one rule");
    assertThatThrownBy(() -> read("amount = 1")).hasMessageContaining("a rule starts with");
  }
}
