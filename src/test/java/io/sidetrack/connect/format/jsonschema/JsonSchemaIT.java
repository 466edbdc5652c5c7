package io.sidetrack.connect.format.jsonschema;

import static io.sidetrack.connect.format.WithRegistry.bytes;
import static io.sidetrack.connect.format.WithRegistry.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.FallbackConverter;
import io.sidetrack.connect.ReprocessorSourceConnector;
import io.sidetrack.connect.cli.Cli;
import io.sidetrack.connect.console.ConsoleProcess;
import io.sidetrack.connect.format.AvroBytes;
import io.sidetrack.connect.format.SchemaId;
import io.sidetrack.connect.rig.Apicurio;
import io.sidetrack.connect.rig.ChildProcess;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.DeadLetterChecks;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.RegistryApi;
import io.sidetrack.connect.rig.Sandbox;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.ResourceLock;

/** JSON Schema, Avro and plain JSON on one topic, from a real registry into PostgreSQL. */
@OnRig
@ResourceLock(Apicurio.LOCK)
class JsonSchemaIT {
  private static final String AVRO_PAYMENT =
      json(
          """
          {'type':'record','name':'Payment','fields':[{'name':'id','type':'long'},
            {'name':'amount','type':{'type':'bytes','logicalType':'decimal','precision':22,'scale':2}},
            {'name':'currency','type':'string'}]}""");
  private static final String JSON_PAYMENT =
      """
      {'type':'object','title':'%s','required':['id','amount'],'properties':{
        'id':{'type':'integer'},
        'amount':%s,
        'currency':{'$ref':'currency.json'},
        'paid':{'oneOf':[{'type':'null'},%s]},
        'details':{'type':'object'}}}""";
  private static final String CURRENCY =
      "{'$schema':'http://json-schema.org/draft-07/schema#','type':'string','pattern':'^[A-Z]{3}$','default':'EUR'}";

  private final List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
  private Sandbox box;
  private String topic;
  private Cli cli;
  private DeployedConnector sink;

  @Test
  void goodRecordsLandAndEveryToolCorrectsABadOne(Sandbox sandbox) {
    box = sandbox;
    topic = box.topic("payments", 1);
    cli = new Cli(box.broker().bootstrapServers());
    box.database()
        .execute(
            "CREATE TABLE %s (id bigint PRIMARY KEY, amount numeric CHECK (amount > 0), currency text, paid timestamp, details text)"
                .formatted(topic));
    sendRecords();
    Map<String, String> config = ConnectorConfigs.debezium(box.database(), topic);
    config.put("value.converter", FallbackConverter.class.getName());
    config.put("value.converter.formats", "avro,json-schema,json");
    config.put("value.converter.schema.registry.url", Apicurio.shared().url());
    config.put("value.converter.json.schema.subject", "${topic}-value");
    sink = box.deploy(box.wrap(config));
    sink.awaitNoLag(topic);

    assertThat(rows())
        .containsExactly(
            "0 12.50 USD 2030-01-31 00:00:00 {\"a\":[1.10]}",
            "1 12345678901234567890.12 EUR",
            "2 0.07 GBP",
            "3 3.00 EUR");
    assertThat(sink.awaitDeadLetters(5))
        .map(letter -> DeadLetterChecks.origin(letter) + " " + DeadLetterChecks.code(letter))
        .containsExactlyInAnyOrder(
            id(4) + " 23514",
            id(5) + " schema-mismatch",
            id(6) + " schema-mismatch",
            id(7) + " unknown-schema-id",
            id(8) + " malformed");
    cli.awaitCases(sink, 5, 0);

    correctWithTheCli();
    correctInTheConsole();
    correctWithTheReprocessor();

    cli.awaitCases(sink, 2, 0);
    assertThat(rows()).endsWith("4 12.50 EUR 2030-01-31 00:00:00", "5 5.00 CHF", "6 6.00 EUR");
  }

  private void sendRecords() {
    RegistryApi registry = Apicurio.shared().api();
    int avroId = registry.register(topic + "-value", "AVRO", AVRO_PAYMENT);
    registry.register(box.name("currency"), "JSON", json(CURRENCY));
    int id =
        registry.register(
            topic + "-value",
            "JSON",
            json(JSON_PAYMENT.formatted(topic, WithJsonSchemas.DECIMAL, WithJsonSchemas.TIMESTAMP)),
            new RegistryApi.Reference("currency.json", box.name("currency"), 1));
    byte[] prefix = AvroBytes.frame(id, new byte[0]);
    String paid = "'paid':1896048000000";

    add(id, "{'id':0,'amount':'BOI=','currency':'USD'," + paid + ",'details':{'a':[1.10]}}");
    add(bytes("{'id':1,'amount':12345678901234567890.12,'paid':null}"))
        .headers()
        .add(SchemaId.headerName(false), prefix);
    add(AvroBytes.record(avroId, AVRO_PAYMENT, 2L, ByteBuffer.wrap(new byte[] {7}), "GBP"));
    add(bytes("{'id':3,'amount':3}"));
    add(id, "{'id':4,'amount':'+x4='," + paid + "}");
    add(id, "{'id':5,'amount':5,'currency':'francs'}");
    add(bytes("{'id':6}")).headers().add(SchemaId.headerName(false), prefix);
    add(999_999, "{'id':7,'amount':7}");
    add(id, "{'id':8,'amount':");
    box.kafka().send(records);
  }

  private void correctWithTheCli() {
    assertThat(cli.run("show", sink.name(), id(5)).ok().out())
        .contains("currency: must match the pattern ^[A-Z]{3}$", "json-schema", "francs");
    assertThat(cli.run("show", sink.name(), id(4)).ok().out())
        .contains("-12.50", "2030-01-31T00:00:00Z");
    cli.run("replay", sink.name(), id(4), "--set", "amount=-value.amount", "--yes").ok();
  }

  private void correctInTheConsole() {
    String flags = String.join(" ", ChildProcess.LIGHTWEIGHT_JVM_FLAGS);
    try (ConsoleProcess console = new ConsoleProcess(box.broker(), "", flags)) {
      String base = "/connectors/" + sink.name();
      JsonNode shown = console.get(base + "/cases/" + id(5)).ok();
      String corrected = shown.at("/letter/value/text").asText().replace("francs", "CHF");
      Map<String, String> edit = Map.of("at", shown.at("/open/at").asText(), "value", corrected);
      JsonNode plan =
          console
              .post(base + "/jobs", Map.of("action", "replay", "ids", List.of(id(5)), "edit", edit))
              .ok();
      assertThat(console.carryOut(plan, false).get("done").asInt()).isEqualTo(1);
    }
  }

  private void correctWithTheReprocessor() {
    Map<String, String> config = new HashMap<>();
    config.put("connector.class", ReprocessorSourceConnector.class.getName());
    for (String part : List.of("key", "value", "header")) {
      config.put(part + ".converter", ConnectorConfigs.BYTES_CONVERTER);
    }
    box.broker().clientSettings().forEach((key, v) -> config.put("sidetrack.kafka." + key, v));
    config.put("reprocess.connector", sink.name());
    config.put("reprocess.where", "error.code == 'schema-mismatch' && !has(value.amount)");
    config.put("reprocess.repair", "set amount = value.id");
    box.deploy("fix", config);
  }

  private void add(int schemaId, String json) {
    add(AvroBytes.frame(schemaId, bytes(json)));
  }

  private ProducerRecord<byte[], byte[]> add(byte[] value) {
    records.add(new ProducerRecord<>(topic, KafkaTestClient.bytes("k" + records.size()), value));
    return records.get(records.size() - 1);
  }

  private String id(int offset) {
    return topic + "-0@" + offset;
  }

  private List<String> rows() {
    return box.database()
        .column(
            "SELECT concat_ws(' ', id, amount, currency, paid, details) FROM %s ORDER BY id"
                .formatted(topic));
  }
}
