package io.sidetrack.connect.sinkconfig;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.testplugins.PickySinkConnector;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.common.config.ConfigValue;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What validation and a starting task make of {@code sidetrack.mode}. */
class ModeCheckTest {
  private static final String SINK_CLASS = "delegate.connector.class";

  private final Map<String, String> config = new HashMap<>();

  @BeforeEach
  void wrapIceberg() {
    set(
        "name=shop topics=orders,shop-replay sidetrack.mode=buffered sidetrack.ordering=none"
            + " sidetrack.kafka.bootstrap.servers=localhost:9092 delegate.key.converter=a.Key"
            + " delegate.value.converter=a.Value");
    config.put(SINK_CLASS, ConnectorConfigs.ICEBERG_SINK);
    List.of("key", "value", "header")
        .forEach(part -> config.put(part + ".converter", ConnectorConfigs.BYTES_CONVERTER));
  }

  /** A key with no value is removed. */
  private void set(String settings) {
    for (String setting : settings.split(" ", -1)) {
      String[] parts = setting.split("=", 2);
      config.compute(parts[0], (key, old) -> parts.length == 1 ? null : parts[1]);
    }
  }

  /** The errors of validation, but for the one that the sink is not installed here. */
  private Map<String, String> errors() {
    Map<String, String> errors =
        SinkConfigValidation.validateSettings(config).configValues().stream()
            .filter(value -> !value.errorMessages().isEmpty())
            .collect(Collectors.toMap(ConfigValue::name, value -> value.errorMessages().get(0)));
    if (!ModeCheck.findMistakes(config).containsKey(SINK_CLASS)) {
      errors.remove(SINK_CLASS);
    }
    return errors;
  }

  private Map<String, String> sinkConfig() {
    return new SidetrackSinkConfig(config).delegateConfig().unwrappedConfig();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          sidetrack.mode=Buffered sidetrack.ordering=NONE
          topics topics.regex=shop-replay|orders.*
          topics topics.regex=shop-replay|[a-z]+ sidetrack.dlq.topic=${topic}.dlt
          sidetrack.topic.prefix=pay topics=orders,pay-replay
          sidetrack.ordering.in.place=false sidetrack.retry.blocking.attempts=0
          consumer.override.partition.assignment.strategy=a.CooperativeStickyAssignor,a.RangeAssignor
          consumer.override.group.id=old delegate.iceberg.connect.group-id=old
          delegate.connector.class=io.confluent.connect.s3.S3SinkConnector consumer.override.group.protocol=consumer
          delegate.connector.class=ClickHouseSink delegate.exactlyOnce=true sidetrack.buffered.allow.untested=true
          """)
  void theseConfigsAreAccepted(String settings) {
    set(settings);

    assertThat(errors()).isEmpty();
    assertThat(new SidetrackSinkConfig(config).warnings()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          sidetrack.ordering; sidetrack.ordering; Set sidetrack.ordering=none
          sidetrack.ordering=latest; sidetrack.ordering; Set sidetrack.ordering=none
          topics=orders; topics; Add shop-replay
          topics=shop-replay; topics; Add the source topics
          sidetrack.topic.prefix=pay; topics; Add pay-replay
          topics topics.regex=orders.*; topics.regex; putting shop-replay| in front
          delegate.topics=orders,shop-replay; delegate.topics; Leave out shop-replay
          delegate.topics.regex=.*; delegate.topics.regex; Leave out shop-replay
          sidetrack.ordering.in.place=true; sidetrack.ordering.in.place; Remove it
          sidetrack.retry.blocking.attempts=3; sidetrack.retry.blocking.attempts; no blocking retries
          consumer.override.group.protocol=Consumer; consumer.override.group.protocol; =classic
          consumer.override.partition.assignment.strategy=a.CooperativeStickyAssignor; consumer.override.partition.assignment.strategy; RangeAssignor
          consumer.override.group.id=old; delegate.iceberg.connect.group-id; own consumer group
          delegate.connector.class=a.Sink; sidetrack.mode; Remove it
          delegate.connector.class=GcsSinkConnector; delegate.connector.class; cannot be wrapped
          delegate.connector.class=ClickHouseSink delegate.exactlyOnce=true; sidetrack.buffered.allow.untested; has not been run
          delegate.connector.class=SnowflakeStreamingSink sidetrack.buffered.allow.untested=true; delegate.snowflake.validation; is not safe
          """)
  void aMistakeIsNamedAndStopsAStartToo(String settings, String key, String advice) {
    set(settings);

    assertThat(errors()).containsOnlyKeys(key);
    assertThat(errors().get(key)).contains(advice);
    assertThatThrownBy(() -> new SidetrackSinkConfig(config)).hasMessageContainingAll(key, advice);
    assertThat(SidetrackSinkConfig.withoutModeCheck(config).name()).isEqualTo("shop");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          topics=orders,shop-replay,shop-dlq; topics; own topics: shop-dlq.
          topics topics.regex=shop-r.*; topics.regex; shop-retry-3.
          topics topics.regex=shop-replay|sales.* sidetrack.dlq.topic=${topic}.dlt; topics.regex; sales.dlt
          sidetrack.dlq.topic=shop-replay; sidetrack.dlq.topic; for something else
          sidetrack.mode topics=orders; delegate.connector.class; needs sidetrack.mode=buffered
          sidetrack.mode delegate.connector.class=GcsSink; delegate.connector.class; cannot be wrapped
          """)
  void validationNamesTheseMistakes(String settings, String key, String advice) {
    set(settings);

    assertThat(errors()).containsOnlyKeys(key);
    assertThat(errors().get(key)).contains(advice);
  }

  @Test
  void theSinkNeverHearsOfTheReplayTopic() {
    config.put("topics", "orders, shop-replay ,refunds");
    assertThat(sinkConfig()).containsEntry("topics", "orders,refunds");

    set("topics topics.regex=a[.]b-replay|a.b-.+s sidetrack.topic.prefix=a.b");
    String regex = sinkConfig().get("topics.regex");
    assertThat("a.b-orders").matches(regex);
    assertThat("a.b-replays").matches(regex);
    assertThat(new SidetrackSinkConfig(config).topicLayout().replayTopic()).doesNotMatch(regex);
  }

  @Test
  void aSettingWithNoEffectGetsAWarning() {
    set("sidetrack.confirm.timeout=1m");

    assertThat(new SidetrackSinkConfig(config).warnings())
        .singleElement()
        .asString()
        .contains("sidetrack.confirm.timeout has no effect");
  }

  @Test
  void inTheConfirmedModeTheNameOfTheReplayTopicIsLikeAnyOther() {
    set("sidetrack.mode sidetrack.ordering delegate.key.converter delegate.value.converter");
    config.put(SINK_CLASS, PickySinkConnector.class.getName());
    config.put("delegate.key.converter", ConnectorConfigs.STRING_CONVERTER);
    config.put("delegate.value.converter", ConnectorConfigs.STRING_CONVERTER);
    assertThat(errors()).isEmpty();
    assertThat(sinkConfig()).containsEntry("topics", "orders,shop-replay");

    set("topics=orders sidetrack.dlq.topic=shop-replay consumer.override.group.protocol=consumer");
    assertThat(errors()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          sidetrack.concurrency=2; Under sidetrack.mode=buffered the sink keeps an offset
          sidetrack.concurrency=2 sidetrack.mode delegate.connector.class=AivenKafkaConnectS3Sink; consecutive records
          sidetrack.concurrency=2 sidetrack.mode delegate.connector.class=ClickHouseSink; ignorePartitionsWhenBatching
          sidetrack.concurrency=0; at least 1
          sidetrack.concurrency=65; no more than 64
          sidetrack.concurrency=many; Not a number
          """)
  void aConcurrencyThatCannotWorkIsRefusedAtValidationAndAtStart(String settings, String reason) {
    set(settings);

    assertThat(errors().get("sidetrack.concurrency")).contains(reason);
    assertThatThrownBy(() -> new SidetrackSinkConfig(config)).hasMessageContaining(reason);
  }

  @ParameterizedTest
  @CsvSource({
    "sidetrack.concurrency=1",
    "sidetrack.concurrency=8 sidetrack.mode delegate.connector.class=an.UnknownSink",
    "sidetrack.concurrency=8 sidetrack.mode delegate.connector.class=ClickHouseSink delegate.ignorePartitionsWhenBatching=true",
    "sidetrack.concurrency=8 sidetrack.mode delegate.connector.class=AivenKafkaConnectS3Sink delegate.file.name.template={{key}}"
  })
  void aConcurrencyThatCanWorkIsAccepted(String settings) {
    set(settings);

    assertThat(errors()).doesNotContainKey("sidetrack.concurrency");
    assertThat(new SidetrackSinkConfig(config).concurrency()).isPositive();
  }
}
