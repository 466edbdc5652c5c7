package io.sidetrack.connect.conformance;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.cli.io.BadInputException;
import io.sidetrack.connect.rig.ExampleConfigs;
import io.sidetrack.connect.rig.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DescriptionReaderTest {
  private static final String SOUND =
      """
      target: '127.0.0.1:{{PORT}}'
      config:
        connector.class: Sink
        url: 'http://{{TARGET}}/{{TOPIC}}'
        mode: off
        pin: 010
        empty:
      records:
        good: '{"id": {{ID}}, "version": {{VERSION}}}'
        bad: nonsense
      commands:
        read: cat $TOPIC
      """;

  @TempDir Path folder;

  @Test
  void settingsStayAsTheyWereTyped() throws IOException {
    SinkDescription sink = read(SOUND);

    assertThat(sink.config())
        .containsEntry("mode", "off")
        .containsEntry("pin", "010")
        .containsEntry("empty", "");
    assertThat(sink.target().getPort()).isEqualTo(9200);
    assertThat(sink.records().key()).isEqualTo("{{ID}}");
    assertThat(sink.records().bad()).containsExactly("nonsense");
  }

  @Test
  void aFileSavedOnWindowsReadsTheSame() throws IOException {
    SinkDescription clean = read(SOUND);
    String windows = SOUND.replace("\n", "\r\n\r\n");

    assertThat(read("\uFEFF" + windows)).isEqualTo(clean);
    Files.writeString(clean.file(), windows, UTF_16);
    assertThat(DescriptionReader.read(clean.file(), clean.variables())).isEqualTo(clean);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          bad: nonsense    | bda: nonsense     | records has no key bda. Its keys are key, good, bad,
          bad: nonsense    | bad: {"id": 1}    | records.bad must be text. If it starts with {
          bad: nonsense    | bad: {"id": 1     | it is not YAML
          bad: nonsense    | key: same         | records.key needs {{ID}}
          pin: 010         | mode: on          | duplicate key mode
          {{PORT}}         | {{PROT}}          | Add --set PROT=VALUE
          :{{PORT}}        | ``                | target is 127.0.0.1. Write it as HOST:PORT.
          {{TARGET}}       | elsewhere         | target has no effect
          target:          | name:             | config uses {{TARGET}}, so add target
          {{TOPIC}}        | {{ID}}            | {{ID}} has no value in config.url
          {{VERSION}}      | 1                 | records.good needs {{VERSION}}
          connector.class: | class:            | config.connector.class is missing
          read:            | prepare:          | commands.read is missing
          read:            | stop:             | commands.stop and commands.start go together
          $TOPIC           | {{TOPIC}}         | write $TOPIC for {{TOPIC}}
          target:          | `plugins: no#target:` | which is not a folder
          """)
  void aMistakeIsNamedWithItsFix(String from, String to, String message) {
    assertThatThrownBy(() -> read(SOUND.replace(from, to.replace('#', '\n'))))
        .isInstanceOf(BadInputException.class)
        .hasMessageStartingWith(folder.resolve("sink.yaml") + ": ")
        .hasMessageContaining(message);
  }

  @Test
  void everyShippedDescriptionCanBeRead() throws IOException {
    List<Path> shipped =
        Folders.list(ExampleConfigs.FOLDER.resolve("conformance")).stream()
            .filter(file -> file.toString().endsWith(".yaml"))
            .toList();

    assertThat(shipped).isNotEmpty();
    for (Path file : shipped) {
      Map<String, String> variables = new HashMap<>();
      Placeholders.namesIn(Files.readString(file))
          .forEach(name -> variables.put(name, sampleValue(name)));
      assertThat(DescriptionReader.read(file, variables).config()).containsKey("value.converter");
    }
  }

  private String sampleValue(String variable) {
    if (variable.contains("PLUGIN")) {
      return folder.toString();
    }
    return variable.endsWith("PORT")
        ? "1"
        : variable.endsWith("HOST") ? "127.0.0.1" : "127.0.0.1:1";
  }

  private SinkDescription read(String text) throws IOException {
    Path file = Files.writeString(folder.resolve("sink.yaml"), text);
    return DescriptionReader.read(file, Map.of("PORT", "9200"));
  }
}
