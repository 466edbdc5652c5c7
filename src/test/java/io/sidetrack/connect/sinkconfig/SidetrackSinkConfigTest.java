package io.sidetrack.connect.sinkconfig;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.delivery.port.DeliveryConfig;
import io.sidetrack.connect.delivery.port.RetryChain;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.store.layout.TopicLayout;
import io.sidetrack.connect.testplugins.PickySinkConnector;
import io.sidetrack.connect.verdict.Verdict;
import io.sidetrack.connect.verdict.classifier.UserRule;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.common.config.ConfigValue;
import org.apache.kafka.connect.storage.StringConverter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SidetrackSinkConfigTest {
  private final Map<String, String> config =
      new HashMap<>(
          Map.of(
              "name",
              "shop",
              "topics",
              "orders",
              "key.converter",
              ConnectorConfigs.BYTES_CONVERTER,
              "value.converter",
              ConnectorConfigs.BYTES_CONVERTER,
              "header.converter",
              ConnectorConfigs.BYTES_CONVERTER,
              "sidetrack.kafka.bootstrap.servers",
              "localhost:9092",
              "delegate.connector.class",
              PickySinkConnector.class.getName(),
              "delegate.key.converter",
              StringConverter.class.getName(),
              "delegate.value.converter",
              StringConverter.class.getName()));

  private Map<String, String> errors() {
    return SinkConfigValidation.validateSettings(config).configValues().stream()
        .filter(value -> !value.errorMessages().isEmpty())
        .collect(Collectors.toMap(ConfigValue::name, value -> value.errorMessages().toString()));
  }

  @Test
  void defaults() {
    SidetrackSinkConfig parsed = new SidetrackSinkConfig(config);

    assertThat(errors()).isEmpty();
    assertThat(parsed.topicLayout()).isEqualTo(TopicLayout.of("shop", 3));
    assertThat(parsed.consumerGroup()).isEqualTo("connect-shop");
    assertThat(parsed.deliveryConfig(0).ordering()).isEqualTo(Ordering.KEY);
    assertThat(parsed.deliveryConfig(0).outageTimeout()).isNull();
    assertThat(parsed.storeSettings(0).client().keySet()).containsExactly("bootstrap.servers");
  }

  @Test
  void valuesMayBeTypedInAnyCaseAndWithSpaces() {
    config.put("sidetrack.ordering", " Strict ");
    config.put("sidetrack.retry.delays", " 30S * 5 , 1h ");
    config.put("sidetrack.outage.timeout", "2 H");
    config.put("sidetrack.dlq.topic", " ");
    config.put("sidetrack.rules", " mine ");
    config.put("sidetrack.rules.mine.when", "true");
    config.put("sidetrack.rules.mine.verdict", " Dead-Letter");
    config.put("consumer.override.group.id", " legacy ");
    SidetrackSinkConfig parsed = new SidetrackSinkConfig(config);
    DeliveryConfig policy = parsed.deliveryConfig(0);

    assertThat(policy.ordering()).isEqualTo(Ordering.STRICT);
    assertThat(policy.retryChain().stages())
        .containsExactly(
            new RetryChain.Stage(Duration.ofSeconds(30), 5),
            new RetryChain.Stage(Duration.ofHours(1), 1));
    assertThat(policy.outageTimeout()).hasHours(2);
    assertThat(parsed.topicLayout().dlqTopic()).isEqualTo("shop-dlq");
    assertThat(parsed.consumerGroup()).isEqualTo("legacy");
    assertThat(parsed.delegateSettings().rules())
        .extracting(UserRule::verdict)
        .containsExactly(Verdict.DEAD_LETTER);
  }

  @Test
  void withNoDelaysTheFirstRetryTopicRemains() {
    config.put("sidetrack.retry.delays", "");
    SidetrackSinkConfig parsed = new SidetrackSinkConfig(config);

    assertThat(parsed.deliveryConfig(0).retryChain().stages()).isEmpty();
    assertThat(parsed.topicLayout().retryTopicNames()).containsExactly("shop-retry-1");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "sidetrack.retry.delays | 10 | | a whole number and a unit",
        "sidetrack.retry.delays | 10s*0 | | as in 30s*5",
        "sidetrack.hold.backoff | 0s | | above zero",
        "sidetrack.topic.replication.factor | 0 | | -1 for the broker's default",
        "sidetrack.window.records | many | | Not a number",
        "sidetrack.odering | key | | Did you mean sidetrack.ordering?",
        "Sidetrack.Ordering | key | | Did you mean sidetrack.ordering?",
        "sidetrack.rules.mine.when | true | | Add mine to sidetrack.rules",
        "sidetrack.kafka.security.protocol | TLS | | SASL_SSL",
        "sidetrack.dlq.topic | shop-journal | | for something else",
        "sidetrack.dlq.topic | dead letters | | cannot be a topic's name",
        "sidetrack.dlq.topic | ${topic} | topics | covers Sidetrack's own topics: orders",
        "name | my shop | sidetrack.topic.prefix | cannot be a topic's name",
        "topics | orders, shop-retry-2 | | shop-retry-2",
        "consumer.override.enable.auto.commit | true | | Remove it",
        "value.converter.schemas.enable | false | | Rename it delegate.value.converter.schemas.enable",
        "delegate.value.converter | '' | | non-empty",
        "delegate.connector.class | io.sidetrack.connect.SidetrackSinkConnector | | cannot wrap itself",
        "delegate.connector.class | IcebergSinkConnector | | keeps its own offsets"
      })
  void aMistakeIsNamed(String key, String value, String otherKey, String advice) {
    config.put(key, value);
    String keyWithError = otherKey == null ? key : otherKey;

    assertThat(errors()).containsOnlyKeys(keyWithError);
    assertThat(errors().get(keyWithError)).contains(advice);
  }

  @Test
  void aPatternThatCoversAPerTopicDlqIsRefused() {
    config.remove("topics");
    config.put("sidetrack.dlq.topic", "${topic}-dlt");

    config.put("topics.regex", "sales\\..*");
    assertThat(errors()).containsOnlyKeys("topics.regex");
    config.put("topics.regex", "sales\\.[a-z]+");
    assertThat(errors()).isEmpty();
  }

  @Test
  void anEmptyConfigGetsErrorsAndNoException() {
    config.replaceAll((key, value) -> null);

    assertThat(errors())
        .containsKeys("delegate.connector.class", "sidetrack.kafka.bootstrap.servers");
  }

  @Test
  void anUnknownKeyStopsAStartToo() {
    config.put("sidetrack.odering", "key");

    assertThatThrownBy(() -> new SidetrackSinkConfig(config))
        .hasMessageContaining("sidetrack.ordering");
  }
}
