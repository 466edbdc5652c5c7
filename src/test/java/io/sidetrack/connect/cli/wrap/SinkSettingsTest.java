package io.sidetrack.connect.cli.wrap;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.profile.SinkProfiles;
import io.sidetrack.connect.profile.UnwrappedConfig;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What {@code wrap} and {@code unwrap} do to each known sink's own settings. */
class SinkSettingsTest {
  private static final String AIVEN_JDBC = "io.aiven.connect.jdbc.JdbcSinkConnector";

  private static Map<String, String> parse(String settings) {
    Map<String, String> parsed = new LinkedHashMap<>();
    for (String setting : settings.split(" +", -1)) {
      if (!setting.isEmpty()) {
        int equals = setting.indexOf('=');
        parsed.put(setting.substring(0, equals), setting.substring(equals + 1));
      }
    }
    return parsed;
  }

  private static Map<String, String> plain(String sink, String settings) {
    return parse(
        "name=s topics=t key.converter=a.Key value.converter=a.Value connector.class=%s %s"
            .formatted(sink, settings));
  }

  private static RewriteResult wrap(Map<String, String> plain) {
    Map<String, String> config = new LinkedHashMap<>(plain);
    config.put("sidetrack.kafka.bootstrap.servers", "kafka:9092");
    return ConfigWrapper.wrap(config, WorkerSettings.UNKNOWN);
  }

  private static Map<String, String> sinkKeysOf(RewriteResult wrapped) {
    Map<String, String> keys = new HashMap<>();
    wrapped.config().entrySet().stream()
        .filter(entry -> entry.getKey().startsWith("delegate."))
        .forEach(entry -> keys.put(entry.getKey().replaceFirst("delegate.", ""), entry.getValue()));
    return keys;
  }

  private static List<String> warningsAtStart(Map<String, String> sinkConfig) {
    return SinkProfiles.warningsAbout(new UnwrappedConfig(sinkConfig));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          io.confluent.connect.jdbc.JdbcSinkConnector | '' | max.retries=0 connection.attempts=1
          io.aiven.connect.jdbc.JdbcSinkConnector | max.retries=0 | max.retries=2147483647
          ElasticsearchSink | '' | flush.synchronously=true linger.ms=10000
          ElasticsearchSink | behavior.on.malformed.documents=warn drop.invalid.message=true | flush.synchronously=true linger.ms=10000
          ElasticsearchSink | write.method=UPSERT | flush.synchronously=true linger.ms=10000 max.in.flight.requests=1
          ElasticsearchSink | flush.timeout.ms=5000 | flush.synchronously=true linger.ms=5000
          OpensearchSink | '' | behavior.on.version.conflict=ignore
          OpenSearchSink | index.write.method=upsert | max.in.flight.requests=1
          OpenSearchSink | index.write.method=upsert behavior.on.version.conflict=WARN | behavior.on.version.conflict=fail max.in.flight.requests=1
          OpenSearchSink | index.write.method=upsert behavior.on.version.conflict=report | max.in.flight.requests=1
          OpenSearchSink | index.write.method=${env:METHOD} | ''
          OpenSearchSink | data.stream.enabled=true | ''
          OpenSearchSink | data.stream.enabled=true key.ignore=true | behavior.on.version.conflict=ignore
          OpenSearchSink | behavior.on.malformed.documents=ignore drop.invalid.message=true | behavior.on.version.conflict=ignore behavior.on.malformed.documents=fail drop.invalid.message=false
          HttpSink | http.url=http://api | max.retries=0 retry.backoff.ms=0
          HttpSink | http.url=http://api http.authorization.type=oauth2 | max.retries=1 retry.backoff.ms=0
          AivenKafkaConnectS3Sink | '' | ''
          BigQuerySink | useStorageWriteApi=true | ''
          ClickHouseSink | suppressTableExistenceException=true | ignorePartitionsWhenBatching=true bufferCount=0 suppressTableExistenceException=false
          DseSink | ignoreErrors=Driver | ignoreErrors=None
          """)
  void wrapMakesExactlyTheseSettingsAndTheResultIsSafe(String sink, String given, String made) {
    Map<String, String> plain = plain(sink, given);
    RewriteResult wrapped = wrap(plain);

    Map<String, String> changed = sinkKeysOf(wrapped);
    changed.entrySet().removeAll(plain.entrySet());
    assertThat(changed).isEqualTo(parse(made));
    String notes = String.join("\n", wrapped.notes());
    changed.forEach((key, value) -> assertThat(notes).contains("delegate." + key + "=" + value));
    assertThat(notes).doesNotContain("Warning", "not one that we know");
    assertThat(warningsAtStart(sinkKeysOf(wrapped))).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          OpenSearchSink | data.stream.enabled=true behavior.on.version.conflict=ignore | drops each later record with that key
          ElasticsearchSink | data.stream.type=LOGS data.stream.dataset=shop | drops each later record with that key
          ElasticsearchSink | external.resource.usage=ALIAS_DATASTREAM | drops each later record with that key
          BigQuerySink | enableBatchLoad=t | never reaches the DLQ
          ClickHouseSink | clickhouseSettings=async_insert=1,wait_for_async_insert=0 | before it has written the rows
          """)
  void whatOnlyTheUserCanMendIsLeftWithAWarning(String sink, String given, String risk) {
    RewriteResult wrapped = wrap(plain(sink, given));

    assertThat(sinkKeysOf(wrapped)).containsAllEntriesOf(parse(given));
    assertThat(wrapped.notes()).anyMatch(note -> note.startsWith("Warning") && note.contains(risk));
    assertThat(warningsAtStart(sinkKeysOf(wrapped))).singleElement().asString().contains(risk);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          OpensearchSink | index.write.method=upsert behavior.on.version.conflict=ignore | Set delegate.behavior.on.version.conflict=fail.
          OpensearchSink | behavior.on.malformed.documents=warn | Set delegate.behavior.on.malformed.documents=fail.
          OpensearchSink | drop.invalid.message=true | Set delegate.drop.invalid.message=false.
          ElasticsearchSink | write.method=upsert | Set delegate.max.in.flight.requests=1.
          io.aiven.connect.jdbc.JdbcSinkConnector | max.retries=0 | Set delegate.max.retries=2147483647.
          ClickHouseSink | '' | Set delegate.ignorePartitionsWhenBatching=true.
          DseSink | ignoreErrors=All | Set delegate.ignoreErrors=None.
          BigQuerySink | useStorageWriteApi=true enableBatchMode=true | It keeps its own offsets
          """)
  void aRunningConnectorIsToldWhatToChange(String sink, String given, String advice) {
    assertThat(warningsAtStart(plain(sink, given))).anyMatch(warning -> warning.contains(advice));
  }

  @Test
  void bigQuerysBatchModeIsRefused() {
    assertThatThrownBy(
            () -> wrap(plain("BigQuerySink", "useStorageWriteApi=true enableBatchMode=true")))
        .hasMessageContaining("cannot be wrapped");
  }

  @Test
  void anUnknownSinkIsCalledSo() {
    assertThat(wrap(plain("a.Sink", "")).notes()).anyMatch(n -> n.contains("not one that we know"));
  }

  @ParameterizedTest
  @CsvSource({
    "io.confluent.connect.jdbc.JdbcSinkConnector, ''",
    AIVEN_JDBC + ", ''",
    "HttpSink, http.url=http://api",
    "HttpSink, http.url=http://api http.authorization.type=oauth2"
  })
  void unwrapGivesTheSinkItsOwnRetriesBack(String sink, String given) {
    Map<String, String> plain = plain(sink, given);

    assertThat(ConfigUnwrapper.unwrap(wrap(plain).config()).config()).isEqualTo(plain);
  }

  @Test
  void unwrapUndoesOrNamesWhatTheFirstReleaseSet() {
    Map<String, String> jdbc = new HashMap<>(wrap(plain(AIVEN_JDBC, "")).config());
    jdbc.put("delegate.max.retries", "0");
    assertThat(ConfigUnwrapper.unwrap(jdbc).config()).doesNotContainKey("max.retries");

    Map<String, String> search =
        new HashMap<>(wrap(plain("OpensearchSink", "index.write.method=upsert")).config());
    search.put("delegate.behavior.on.version.conflict", "ignore");
    assertThat(ConfigUnwrapper.unwrap(search).notes())
        .anyMatch(note -> note.endsWith("Set behavior.on.version.conflict=fail."));
  }

  @ParameterizedTest
  @CsvSource({
    "OpenSearchSink, key.ignore=true, none",
    "OpenSearchSink, key.ignore=true key.ignore.id.strategy=record.key, latest",
    "OpenSearchSink, index.write.method=upsert, strict",
    "ElasticsearchSink, '', latest",
    "ElasticsearchSink, use.autogenerated.ids=true, none",
    "AivenKafkaConnectS3Sink, '', none",
    "AivenKafkaConnectS3Sink, file.name.template={{key}}, latest"
  })
  void theSuggestedOrderingFollowsHowTheSinkNamesWhatItWrites(
      String sink, String given, String ordering) {
    assertThat(wrap(plain(sink, given)).notes())
        .anyMatch(note -> note.contains("--ordering " + ordering));
  }
}
