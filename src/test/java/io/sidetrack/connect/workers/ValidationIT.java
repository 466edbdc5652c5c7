package io.sidetrack.connect.workers;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.rig.ConnectApi;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.SharedServers;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Each mistake shows under its own key in a real worker's REST API, and says what to type. */
@OnRig
class ValidationIT {
  private Map<String, String> config;

  @BeforeEach
  void startFromAGoodConfig(Sandbox box) {
    config = box.wrap(ConnectorConfigs.debezium(box.database(), "orders"));
    config.put("name", "shop");
  }

  private Map<String, String> errors() {
    return SharedServers.worker().api().validate(config);
  }

  private void assertOnlyError(String key, String... advice) {
    Map<String, String> errors = errors();
    assertThat(errors).containsOnlyKeys(key);
    assertThat(errors.get(key)).contains(advice);
  }

  @Test
  void aGoodConfigPassesWithClassNamesOrAliases() {
    assertThat(errors()).isEmpty();

    config.put("delegate.connector.class", "JdbcSink");
    config.put("delegate.value.converter", "JsonConverter");
    assertThat(errors()).isEmpty();
  }

  @Test
  void theSinksOwnErrorsShowUnderTheirDelegateKeys(Sandbox box) {
    config = box.wrap(ConnectorConfigs.sink(ConnectorConfigs.MONGO_SINK, "orders"));
    config.put("delegate.connection.uri", "nonsense");
    config.put("delegate.database", "shop");

    assertOnlyError("delegate.connection.uri", "connection string is invalid");
  }

  @Test
  void topLevelConvertersMustKeepTheBytes() {
    config.put("value.converter", ConnectorConfigs.JSON_CONVERTER);
    config.remove("header.converter");

    Map<String, String> errors = errors();

    assertThat(errors).containsOnlyKeys("value.converter", "header.converter");
    assertThat(errors.get("value.converter"))
        .contains("value.converter=" + ConnectorConfigs.BYTES_CONVERTER)
        .contains("delegate.value.converter=" + ConnectorConfigs.JSON_CONVERTER);
  }

  @Test
  void topLevelTransformsAreRefused() {
    config.put("transforms", "mask");
    config.put("transforms.mask.type", "org.apache.kafka.connect.transforms.Filter");

    assertOnlyError("transforms", "Put delegate. before");
  }

  @Test
  void aSubscriptionMayNotCoverOurTopics() {
    config.remove("topics");
    config.put("topics.regex", "shop.*");

    assertOnlyError("topics.regex", "shop-retry-1", "shop-dlq", "sidetrack.topic.prefix");
  }

  @Test
  void aSinkThatOwnsItsOffsetsIsRefused() {
    config.put("delegate.connector.class", "io.confluent.connect.gcs.GcsSinkConnector");

    assertOnlyError("delegate.connector.class", "keeps its own offsets", "FallbackConverter");
  }

  @Test
  void aSinkThatIsNotInstalledIsNamed() {
    config.put("delegate.connector.class", "com.example.NoSuchSink");

    assertOnlyError("delegate.connector.class", "NoSuchSink is not installed", "plugin.path");
  }

  @Test
  void aPluginOfTheWrongKindIsNamed() {
    config.put("delegate.key.converter", "org.apache.kafka.connect.transforms.Filter");

    assertOnlyError("delegate.key.converter", "is not a Converter");
  }

  @Test
  void anUnknownKeyGetsTheNearestKnownOne() {
    config.put("sidetrack.retry.delay", "1s");

    assertOnlyError("sidetrack.retry.delay", "Did you mean sidetrack.retry.delays?");
  }

  @Test
  void aSinksKeyWithoutThePrefixIsNotIgnored() {
    config.put("insert.mode", config.remove("delegate.insert.mode"));

    assertOnlyError("insert.mode", "delegate.insert.mode");
  }

  @Test
  void aTransformsErrorShowsUnderItsKey() {
    config.put("delegate.transforms", "route");
    config.put("delegate.transforms.route.type", "org.apache.kafka.connect.transforms.RegexRouter");
    config.put("delegate.transforms.route.regex", "(");
    config.put("delegate.transforms.route.replacement", "x");

    assertOnlyError("delegate.transforms.route.regex", "Invalid regex");
  }

  @Test
  void aRuleThatDoesNotCompileIsRefused() {
    config.put("sidetrack.rules", "mine");
    config.put("sidetrack.rules.mine.when", "error.code ==");
    config.put("sidetrack.rules.mine.verdict", "hold");

    assertOnlyError("sidetrack.rules.mine.when", "error.code ==");
  }

  @Test
  void aBadConfigCreatesNoConnector(Sandbox box) {
    config.put("name", box.name("sink"));
    config.put("sidetrack.ordering", "sorted");
    String path = "/connectors/" + box.name("sink");

    ConnectApi.Reply reply = SharedServers.worker().api().send("PUT", path + "/config", config);

    assertThat(reply.status()).isEqualTo(400);
    assertThat(reply.body()).contains("sidetrack.ordering", "STRICT");
    assertThat(SharedServers.worker().api().send("GET", path, null).status()).isEqualTo(404);
  }
}
