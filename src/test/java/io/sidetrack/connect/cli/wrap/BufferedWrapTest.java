package io.sidetrack.connect.cli.wrap;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.cli.Main;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.sinkconfig.SidetrackSinkConfig;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What {@code wrap} and {@code unwrap} do to the file of a sink that keeps its own offsets. */
class BufferedWrapTest {
  private static final String ICEBERG =
      """
      name=lake
      connector.class=org.apache.iceberg.connect.IcebergSinkConnector
      key.converter=a.Key
      value.converter=a.Value
      """;
  private static final String SNOWFLAKE = "topics=t\nconnector.class=SnowflakeStreamingSink\n";
  private static final List<String> OWN_TOPICS =
      List.of("lake-dlq", "lake-journal", "lake-retry-1", "lake-events");

  @TempDir Path folder;

  private record Run(int exit, String out, String err) {
    Map<String, String> config() {
      assertThat(exit).as(err).isZero();
      return ConnectorFile.read("out", out, "lake").config();
    }
  }

  private Run run(String text, String... command) throws IOException {
    List<String> args = new ArrayList<>(List.of(command));
    args.add(Files.writeString(folder.resolve("connector"), text).toString());
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    int exit = Main.run(new PrintWriter(out), new PrintWriter(err), args.toArray(String[]::new));
    return new Run(exit, out.toString(), err.toString());
  }

  private Run wrap(String text, String... options) throws IOException {
    List<String> args = new ArrayList<>(List.of("wrap", "--bootstrap-server=kafka:9092"));
    args.addAll(List.of(options));
    return run(text, args.toArray(String[]::new));
  }

  private Run unwrap(String text) throws IOException {
    return run(text, "unwrap", "lake", "--only=config", "--config");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        ICEBERG + "# Both of the shop's.\ntopics=orders, refunds\n",
        """
        {"name": "lake", "config": {"topics": "orders, refunds", "key.converter": "a.Key",
         "value.converter": "a.Value",
         "connector.class": "org.apache.iceberg.connect.IcebergSinkConnector"}}""",
        """
        apiVersion: kafka.strimzi.io/v1beta2
        kind: KafkaConnector
        metadata:
          name: lake
        spec:
          class: org.apache.iceberg.connect.IcebergSinkConnector
          config:
            # Both of the shop's.
            topics: orders, refunds
            key.converter: a.Key
            value.converter: a.Value
        """
      })
  void picksTheModeInEachFormatAndUnwrapUndoesIt(String plain) throws IOException {
    Run wrapped = wrap(plain);

    assertThat(wrapped.config())
        .containsEntry("sidetrack.mode", "buffered")
        .containsEntry("sidetrack.ordering", "none")
        .containsEntry("topics", "orders, refunds,lake-replay");
    assertThat(new SidetrackSinkConfig(wrapped.config()).warnings()).isEmpty();
    assertThat(wrapped.err()).contains("gives up key order").doesNotContain("Warning");

    Run unwrapped = unwrap(wrapped.out());
    assertThat(unwrapped.config()).isEqualTo(ConnectorFile.read("in", plain, "lake").config());
    assertThat(unwrapped.out().contains("# Both")).isEqualTo(plain.contains("# Both"));
    assertThat(unwrapped.err()).contains("Took lake-replay out").doesNotContain("Rewind");
  }

  @ParameterizedTest
  @ValueSource(strings = {"lamps", "^lamps$|x", "(?i)LAMPS", "la.*", "lamps|.*-replay"})
  void aPatternCoversTheReplayTopicOnlyWhileTheSinkIsWrapped(String regex) throws IOException {
    Run run = wrap(ICEBERG + "topics.regex=" + regex);
    String wrapped = run.config().get("topics.regex");
    String unwrapped = unwrap(run.out()).config().get("topics.regex");

    assertThat("lamps").matches(wrapped).matches(unwrapped);
    assertThat("lake-replay").matches(wrapped).doesNotMatch(unwrapped);
    assertThat(OWN_TOPICS).noneMatch(topic -> topic.matches(wrapped) || topic.matches(unwrapped));
  }

  @ParameterizedTest
  @ValueSource(strings = {"topics", "topics.regex"})
  void aSubscriptionFromAConfigProviderStaysAReference(String key) throws IOException {
    Run wrapped = wrap(ICEBERG + key + "=${env:TOPICS}");

    assertThat(wrapped.config().get(key)).contains("lake-replay", "${env:TOPICS}");
    assertThat(unwrap(wrapped.out()).config()).containsEntry(key, "${env:TOPICS}");
  }

  @Test
  void unwrapsAConfigThatWasWrittenByHand() throws IOException {
    String wrapped = wrap(ICEBERG + "topics=t").out().replace("name=lake\n", "");

    assertThat(unwrap(wrapped + "topics= lake-replay , t").config()).containsEntry("topics", "t");
    assertThat(unwrap(wrapped + "topics=t,other-replay").err()).contains("Warning: topics does");
    String regex =
        unwrap(wrapped + "topics=\ntopics.regex=(t|lake-replay)").config().get("topics.regex");
    assertThat("t").matches(regex);
    assertThat("lake-replay").doesNotMatch(regex);
  }

  @Test
  void aSavedPatternIsNarrowedSoThatThePlainSinkReadsNoneOfSidetracksTopics() throws IOException {
    String plain = ICEBERG + "topics.regex=la.*";
    Map<String, String> saved = ConnectorFile.read("in", plain, "lake").config();

    Map<String, String> restored =
        new HashMap<>(ConfigUnwrapper.restore(saved, wrap(plain).config()).config());

    String regex = restored.put("topics.regex", "la.*");
    assertThat(restored).isEqualTo(saved);
    assertThat("lamps").matches(regex);
    assertThat("lake-replay").doesNotMatch(regex);
    assertThat(OWN_TOPICS).noneMatch(topic -> topic.matches(regex));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          topics=t;sidetrack.ordering=key                     | Set sidetrack.ordering=none
          topics=t;sidetrack.mode=confirmed                   | needs sidetrack.mode=buffered
          topics=t;sidetrack.mode=buffered;connector.class=a.B | only for a sink that
          topics=t,lake-replay                                | sidetrack.topic.prefix
          topics=t;name=                                      | Add --name
          topics=t;consumer.override.group.protocol=consumer  | group.protocol=classic
          topics=t;iceberg.connect.group-id=other             | is not safe as it is
          topics=t;connector.class=SnowflakeStreamingSink     | --allow-untested
          topics=t;connector.class=SnowflakeSinkConnector     | cannot be wrapped
          """)
  void refusesInOneLine(String settings, String cause) throws IOException {
    Run run = wrap(ICEBERG + settings.replace(';', '\n'));

    assertThat(run.exit()).isEqualTo(ExitCode.BAD_INPUT);
    assertThat(run.out()).isEmpty();
    assertThat(run.err()).hasLineCount(1).contains(cause);
  }

  @Test
  void judgesTheConsumerSettingsThatTheConnectorInherits() throws IOException {
    String settings = "bootstrap.servers=kafka:9092\nconsumer.group.protocol=consumer";
    String worker = "--worker-config=" + Files.writeString(folder.resolve("worker"), settings);
    String plain = ICEBERG + "topics=t";

    assertThat(wrap(plain, worker).err()).contains("The worker's consumer.group.protocol");
    assertThat(wrap(plain, worker, "--set=consumer.override.group.protocol=classic").exit())
        .isZero();
  }

  @Test
  void onlyAnUntestedSinkGetsTheOptIn() throws IOException {
    String oldDlq = "errors.tolerance=all\nerrors.deadletterqueue.topic.name=old";
    Run untested = wrap(ICEBERG + SNOWFLAKE + oldDlq, "--allow-untested");

    assertThat(untested.config()).containsEntry("sidetrack.buffered.allow.untested", "true");
    assertThat(untested.err()).contains("has not been run").doesNotContain("delegate.errors.");
    assertThat(unwrap(untested.out()).err()).contains("resumes after the last row");
    assertThat(wrap(ICEBERG + "topics=t", "--allow-untested").config())
        .doesNotContainKey("sidetrack.buffered.allow.untested");
  }

  @Test
  void theSetupHasTheReplayTopicAndTheControlGroup() throws IOException {
    Run run =
        wrap(
            ICEBERG + "topics=t\nsidetrack.dlq.topic=${topic}.dlt",
            "--setup=commands",
            "--principal=User:u");

    assertThat(run.out().lines())
        .anyMatch(line -> line.matches(".*--create.* lake-replay .*"))
        .anyMatch(line -> line.matches(".*Read.*Write.* --topic lake-replay"))
        .anyMatch(line -> line.endsWith("--operation Read --group connect-lake-coord"))
        .anyMatch(line -> line.endsWith("--operation Read --topic control-iceberg"))
        .noneMatch(line -> line.contains("lake-replay.dlt"));
    assertThat(run.err()).contains("worker's consumer must be allowed to Read lake-replay");
  }
}
