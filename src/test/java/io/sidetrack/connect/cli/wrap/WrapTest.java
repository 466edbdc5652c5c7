package io.sidetrack.connect.cli.wrap;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.sidetrack.connect.cli.Main;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class WrapTest {
  private static final Path SAMPLES = Path.of("src/test/resources/wrap");
  private static final String WORKER = "--worker-config=" + SAMPLES.resolve("worker.properties");
  private static final String SERVER = "--bootstrap-server=kafka:9092";
  private static final String WRAPPER = "io.sidetrack.connect.SidetrackSinkConnector";
  private static final String BYTES = "org.apache.kafka.connect.converters.ByteArrayConverter";
  private static final String SINK =
      "name=s\nconnector.class=a.Sink\nkey.converter=a.Key\nvalue.converter=a.Value\n";

  @TempDir Path folder;

  private record Run(int exit, String out, String err) {
    Map<String, String> config() {
      assertThat(exit).as(err).isZero();
      return ConnectorFile.read("out", out, "orders-sink").config();
    }
  }

  private static Run wrap(Path file, String... options) {
    List<String> args = new ArrayList<>(List.of("wrap", file.toString()));
    args.addAll(List.of(options));
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    int exit = Main.run(new PrintWriter(out), new PrintWriter(err), args.toArray(String[]::new));
    return new Run(exit, out.toString(), err.toString());
  }

  private Run wrapText(String text, String... options) throws IOException {
    return wrap(Files.writeString(folder.resolve("connector"), text), options);
  }

  private static String sample(String name) throws IOException {
    return Files.readString(SAMPLES.resolve(name));
  }

  @Test
  void movesTheSinksKeysAndLeavesTheWorkers() {
    assertThat(wrap(SAMPLES.resolve("orders.json"), WORKER).config())
        .containsEntry("name", "orders-sink")
        .containsEntry("connector.class", WRAPPER)
        .containsEntry("tasks.max", "2")
        .containsEntry("topics", "orders, refunds")
        .containsEntry("consumer.override.max.poll.records", "200")
        .containsEntry("key.converter", BYTES)
        .containsEntry("value.converter", BYTES)
        .containsEntry("header.converter", BYTES)
        .containsEntry("sidetrack.topic.replication.factor", "3")
        .containsEntry("delegate.connector.class", "io.debezium.connector.jdbc.JdbcSinkConnector")
        .containsEntry(
            "delegate.connection.password", "${file:/etc/connect/secrets.properties:shop}")
        .containsEntry("delegate.transforms.route.regex", "(\\w+)")
        .containsEntry("delegate.flush.max.retries", "0")
        .doesNotContainKeys("transforms", "sidetrack.ordering")
        .allSatisfy((key, value) -> assertThat(key).doesNotContain("errors."));
  }

  @Test
  void explainsEachChoiceAndQuotesNoSecret() {
    assertThat(wrap(SAMPLES.resolve("orders.json"), WORKER).err())
        .contains("Set delegate.flush.max.retries=0 (it was 5)")
        .contains("Dropped errors.tolerance: bad records go to orders-sink-dlq")
        .contains("sidetrack list --topic old-dlq")
        .contains("Dropped errors.log.enable")
        .contains("Choose it with --ordering latest")
        .contains("sidetrack.kafka.sasl.jaas.config now holds the worker's secret")
        .doesNotContain("truststore.password now holds", "hunter2");
  }

  @Test
  void warnsOfAMisspeltFieldInARuleAndStillWraps() throws IOException {
    String rule =
        "topics=t\nsidetrack.rules=r\nsidetrack.rules.r.when=error.cod == 'P0001'\nsidetrack.rules.r.verdict=drop";
    Run run = wrapText(SINK + rule, SERVER);

    assertThat(run.config()).containsKey("sidetrack.rules.r.when");
    assertThat(run.err()).contains("Warning: The rule sidetrack.rules.r", "mean error.code?");
  }

  @Test
  void holdsOnAFloodUnlessTheUserChose() {
    Run usual = wrap(SAMPLES.resolve("orders.json"), WORKER);
    assertThat(usual.config()).containsEntry("sidetrack.flood", "hold");
    assertThat(usual.err()).contains("Set sidetrack.flood=hold", "must run Sidetrack 0.2.0");
    assertThat(ConfigUnwrapper.unwrap(usual.config()).config())
        .doesNotContainKey("sidetrack.flood");

    Run chosen = wrap(SAMPLES.resolve("orders.json"), WORKER, "--set=sidetrack.flood=dead-letter");
    assertThat(chosen.config()).containsEntry("sidetrack.flood", "dead-letter");
    assertThat(chosen.err()).doesNotContain("Set sidetrack.flood");
  }

  @Test
  void inheritsAConverterWholeOrNotAtAll() throws IOException {
    Run run =
        wrapText(
            "connector.class=a.Sink\ntopics=t\nvalue.converter=a.Own\nkey.converter.schemas.enable=true",
            WORKER);
    assertThat(run.config())
        .containsEntry("delegate.key.converter", "org.apache.kafka.connect.json.JsonConverter")
        .containsEntry("delegate.key.converter.schemas.enable", "false")
        .containsEntry("delegate.value.converter", "a.Own")
        .doesNotContainKey("delegate.value.converter.schema.registry.url");
    assertThat(run.err()).contains("Dropped key.converter.schemas.enable: Connect ignores it");
  }

  @Test
  void connectsAsTheConnectorsConsumerDoes() throws IOException {
    String overrides =
        "topics=t\nconsumer.override.sasl.jaas.config=${vault:sink:jaas}\nconsumer.override.group.id=g";
    assertThat(wrapText(SINK + overrides, WORKER).config())
        .containsEntry("sidetrack.kafka.bootstrap.servers", "kafka-1:9093,kafka-2:9093")
        .containsEntry("sidetrack.kafka.sasl.mechanism", "PLAIN")
        .containsEntry("sidetrack.kafka.sasl.jaas.config", "${vault:sink:jaas}")
        .containsEntry("consumer.override.group.id", "g")
        .doesNotContainKeys("sidetrack.kafka.max.poll.records", "sidetrack.kafka.group.id");
  }

  @Test
  void turnsAReplyIntoARequestAndKeepsABareConfigBare() throws IOException {
    ObjectMapper json = new ObjectMapper();
    String reply = sample("orders.json").replaceFirst("\\{", "{\"type\":\"sink\",\"tasks\":[],");
    assertThat(json.readTree(wrapText(reply, WORKER).out()).fieldNames())
        .toIterable()
        .containsExactly("name", "config");
    String bare = json.readTree(reply).get("config").toString();
    assertThat(json.readTree(wrapText(bare, WORKER).out()).get("connector.class").asText())
        .isEqualTo(WRAPPER);
  }

  @Test
  void writesPropertiesThatAWorkerReadsAsBefore() throws IOException {
    Run run =
        wrapText(sample("orders.properties") + "collection=naïve\n", SERVER, "--set=note= é\\");
    Properties asWorker = new Properties();
    asWorker.load(new ByteArrayInputStream(run.out().getBytes(UTF_8)));
    assertThat(asWorker)
        .containsEntry("topics", "orders,refunds")
        .containsEntry("delegate.database", "café")
        .containsEntry("delegate.collection", "naÃ¯ve")
        .containsEntry("delegate.note", " é\\")
        .containsEntry("delegate.mongo.errors.tolerance", "data");
    assertThat(run.out())
        .startsWith("# The shop's orders.\nname=orders-sink\n")
        .contains("# Rotated every month.\ndelegate.connection.uri = mongodb://shop:hunter2@db\n");
  }

  @Test
  void rewritesAStrimziResourceInPlace() throws IOException {
    String file =
        sample("connect.yaml") + "---\n" + sample("orders.yaml") + "status:\n  tasksMax: 2\n";
    Run run = wrapText(file, "--worker-config=" + folder.resolve("connector"));
    List<JsonNode> resources = resources(run);
    assertThat(resources.get(0)).isEqualTo(new YAMLMapper().readTree(sample("connect.yaml")));
    JsonNode spec = resources.get(1).get("spec");
    assertThat(resources.get(1).has("status")).isFalse();
    assertThat(spec.get("class").asText()).isEqualTo(WRAPPER);
    assertThat(spec.get("tasksMax").intValue()).isEqualTo(2);
    assertThat(spec.at("/autoRestart/enabled").booleanValue()).isTrue();
    assertThat(spec.get("config").fieldNames())
        .toIterable()
        .doesNotContain("name", "connector.class", "tasks.max");
    assertThat(spec.at("/config/delegate.connection.user").textValue()).isEqualTo("0123");
    assertThat(spec.at("/config/delegate.max.retries").textValue()).isEqualTo("0");
    assertThat(spec.at("/config/delegate.value.converter.schemas.enable").asText())
        .isEqualTo("false");
    assertThat(run.out())
        .contains(
            "# Rotated every month.\n    delegate.connection.password: ${secrets:shop/db:password}");
    assertThat(run.err()).contains("the KafkaConnect resource has TLS or a login");
  }

  @Test
  void resolvesYamlAnchors() throws IOException {
    String file =
        sample("orders.yaml").replace("topics: orders", "topics: &topic orders")
            + "    table.name.format: *topic\n    <<: {dialect.name: Postgres}\n";
    assertThat(wrapText(file, WORKER).config())
        .containsEntry("delegate.table.name.format", "orders")
        .containsEntry("delegate.dialect.name", "Postgres");
  }

  @ParameterizedTest
  @ValueSource(strings = {"orders.json", "orders.properties", "orders.yaml"})
  void readsAFileAsWindowsSavesIt(String name) throws IOException {
    String saved = "\ufeff\r\n" + sample(name).replace("\n", "\r\n") + "\r\n";
    Map<String, String> clean = wrap(SAMPLES.resolve(name), WORKER).config();
    assertThat(wrapText(saved, WORKER).config()).isEqualTo(clean);
    assertThat(wrap(Files.writeString(folder.resolve("wide"), saved, UTF_16LE), WORKER).config())
        .isEqualTo(clean);
  }

  @Test
  void keepsItsOwnTopicsOutOfAPattern() throws IOException {
    String regex = wrapText(SINK + "topics.regex=s.*|x", SERVER).config().get("topics.regex");
    assertThat(List.of("sales", "s-dlq-2", "x")).allMatch(topic -> topic.matches(regex));
    assertThat(List.of("s-retry-1", "s-retry-12", "s-dlq", "s-journal", "s-events", "xx"))
        .noneMatch(topic -> topic.matches(regex));
    assertThat(wrapText(SINK + "topics.regex=sales.*", SERVER).config())
        .containsEntry("topics.regex", "sales.*");
    String perTopic = "topics.regex=sales.*\nsidetrack.dlq.topic=${topic}.dlt";
    assertThat("sales.dlt")
        .doesNotMatch(wrapText(SINK + perTopic, SERVER).config().get("topics.regex"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          topics=t;connector.class=SidetrackSinkConnector             | wrapped already
          connector.class=io.debezium.connector.mysql.MySqlConnector  | wraps sinks only
          topics=t;connector.class=a.JdbcSourceConnector              | is a source connector
          topics=t;connector.class=io.confluent.connect.gcs.GcsSinkConnector | cannot be wrapped
          topics=t;topics.regex=t.*                                   | Keep one
          topics=t,s-dlq                                              | sidetrack.topic.prefix
          topics.regex=(                                              | not a regular expression
          topics=t;value.converter=                                   | --worker-config
          topics=t;sidetrack.retry.delays=soon                        | not a duration
          topics=t;sidetrack.odering=strict                           | sidetrack.odering
          topics=t;connector.class="a.Sink"                           | has quotes around
          topics=t;connector.class=                                   | has no connector.class
          """)
  void refusesInOneLine(String settings, String cause) throws IOException {
    Run run = wrapText(SINK + settings.replace(';', '\n'), SERVER);
    assertThat(run.exit()).isEqualTo(2);
    assertThat(run.out()).isEmpty();
    assertThat(run.err()).hasLineCount(1).contains(cause);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{\"connector.class\": \"a\",\n\"password\": hunter2}",
        "apiVersion: v1\npassword: *hunter2\n",
        "apiVersion: v1\npassword: hunter2: x\n"
      })
  void namesTheLineOfASyntaxErrorWithoutQuotingIt(String text) throws IOException {
    assertThat(wrapText(text, SERVER).err()).contains("at line 2").doesNotContain("hunter2");
  }

  @Test
  void neverChangesAValueThatHoldsAnInvisibleCharacter() throws IOException {
    String text = SINK + "topics=t\npassword=a\u200bb";
    assertThat(wrapText(text, SERVER).err()).contains("invisible character");
    assertThat(wrapText(text, SERVER, "--json").config())
        .containsEntry("delegate.password", "a\u200bb");
  }

  @Test
  void namesAMarkdownFence() throws IOException {
    assertThat(wrapText("```json\n" + sample("orders.json") + "```", WORKER).err())
        .contains("fence");
  }

  @Test
  void refusesAnotherName() throws IOException {
    assertThat(wrapText(SINK + "topics=t", SERVER, "--name=other").err())
        .contains("lose its offsets");
  }

  @Test
  void printsTheSetupAsQuotedCommands() throws IOException {
    Run run =
        wrapText(
            SINK + "topics=t\nname=my sink",
            SERVER,
            "--set=sidetrack.retry.delays=1m",
            "--setup=commands",
            "--principal=CN=it's me");
    assertThat(
            run.out().lines().filter(line -> line.contains("--create")).map(l -> l.split(" ")[5]))
        .containsExactly("my_sink-journal", "my_sink-retry-1", "my_sink-dlq", "my_sink-events");
    assertThat(run.out())
        .contains(
            "--allow-principal 'User:CN=it'\\''s me' --operation Describe --group 'connect-my sink'");
  }

  @Test
  void printsTheSetupOfAWrappedConnectorAsStrimziResources() throws IOException {
    String wrapped =
        wrap(SAMPLES.resolve("orders.yaml"), WORKER, "--set=sidetrack.topic.prefix=Shop_1").out();
    List<JsonNode> resources =
        resources(
            wrapText(
                wrapped, "--setup=strimzi", "--kafka-cluster=shop", "--principal=User:CN=connect"));
    assertThat(resources).hasSize(7);
    JsonNode journal = resources.get(0);
    assertThat(journal.get("apiVersion").asText()).isEqualTo("kafka.strimzi.io/v1beta2");
    assertThat(journal.at("/metadata/name").asText()).matches("shop-1-journal-[0-9a-f]{8}");
    assertThat(journal.at("/spec/topicName").asText()).isEqualTo("Shop_1-journal");
    assertThat(journal.at("/spec/config/cleanup.policy").asText()).isEqualTo("compact");
    JsonNode user = resources.get(6);
    assertThat(user.at("/metadata/name").asText()).isEqualTo("connect");
    assertThat(user.at("/spec/authorization/acls").findValuesAsText("name"))
        .contains("orders", "Shop_1-dlq", "connect-orders-sink");
  }

  @ParameterizedTest
  @ValueSource(strings = {"orders.properties", "orders.yaml"})
  void unwrappingUndoesWrappingAndItsTuning(String name) throws IOException {
    String converters =
        name.endsWith("yaml") ? "    key.converter: a.K\n    value.converter: a.V\n" : "";
    String plain = sample(name) + converters;
    ConnectorFile wrapped = ConnectorFile.read(name, wrapText(plain, SERVER).out(), null);
    String unwrapped = wrapped.renderWith(ConfigUnwrapper.unwrap(wrapped.config()).config());
    assertThat(unwrapped.lines()).containsExactlyInAnyOrderElementsOf(plain.lines().toList());
  }

  @Test
  void unwrapsOnlyAWrappedConfig() {
    assertThatThrownBy(() -> ConfigUnwrapper.unwrap(Map.of("connector.class", "a.Sink")))
        .hasMessageContaining("not a wrapped connector's");
  }

  private static List<JsonNode> resources(Run run) throws IOException {
    assertThat(run.exit()).as(run.err()).isZero();
    return new YAMLMapper().readerFor(JsonNode.class).<JsonNode>readValues(run.out()).readAll();
  }

  @Test
  void aSharedPrefixGetsPrefixedAclsInStrimzisWords() {
    Run run =
        wrap(
            SAMPLES.resolve("orders.json"),
            WORKER,
            "--topic-prefix=st.",
            "--setup=strimzi",
            "--kafka-cluster=shop",
            "--principal=sidetrack");

    assertThat(run.out().replaceAll("\\s+", " ").replace("\"", ""))
        .as(run.err())
        .contains(
            "topicName: st.orders-sink-journal",
            "name: st. patternType: prefix",
            "name: connect- patternType: prefix",
            "name: orders patternType: literal");
  }
}
