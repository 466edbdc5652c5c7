package io.sidetrack.connect.format.registry;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sidetrack.connect.format.AvroBytes;
import io.sidetrack.connect.format.RegistryDouble.Reply;
import io.sidetrack.connect.format.SchemaId;
import io.sidetrack.connect.format.WithRegistry;
import java.util.UUID;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Each context has its own subject {@code money}, whose one field is named after the context. */
class SchemaContextsTest extends WithRegistry {
  private static final byte[] SEVEN = {14};
  private static final UUID GUID = UUID.randomUUID();

  private static String record(String name, String field, String type) {
    return json("{'type':'record','name':'%s','fields':[{'name':'%s','type':'%s'}]}")
        .formatted(name, field, type);
  }

  private static ObjectNode refer(ObjectNode entry, String name, String subject) {
    entry
        .putArray("references")
        .addObject()
        .put("name", name)
        .put("subject", subject)
        .put("version", 1);
    return entry;
  }

  private void addOrder(String subject, String referredSubject) {
    refer(registry.add(subject, 3, 10, record("Order", "m", "Money")), "Money", referredSubject)
        .put("guid", GUID.toString());
  }

  private SchemaAndValue readOrder() {
    return converter().toConnectData(TOPIC, AvroBytes.frame(10, SEVEN));
  }

  @BeforeEach
  void addMoney() {
    registry.add("money", 1, 1, record("Money", "plain", "int"));
    registry.add(":.eu:money", 1, 2, record("Money", "eu", "int"));
    registry.add(":.us:money", 1, 3, record("Money", "us", "int"));
  }

  @Test
  void aReferenceTakesItsSchemasContext() {
    addOrder(":.eu:orders-value", "money");
    assertThat(readOrder().value()).hasToString("Struct{m=Struct{eu=7}}");
    assertThat(readOrder().schema().version()).isEqualTo(3);
  }

  @Test
  void aReferenceThatNamesAContextPassesItOnToItsOwnReferences() {
    refer(registry.add(":.us:price", 1, 4, record("Price", "m", "Money")), "Money", "money");
    refer(
        registry.add(":.eu:orders-value", 1, 10, record("Order", "p", "Price")),
        "Price",
        ":.us:price");
    assertThat(readOrder().value()).hasToString("Struct{p=Struct{m=Struct{us=7}}}");
  }

  @Test
  void theLatestSchemaOfASubjectHasThatSubjectsContext() {
    addOrder(":.eu:orders-value", "money");
    assertThat(read(converter("json.schema.subject=:.eu:${topic}-value"), "{'m':{'eu':7}}").value())
        .hasToString("Struct{m=Struct{eu=7}}");
  }

  @Test
  void theContextOfAGuidIsAskedFor() {
    addOrder(":.eu:orders-value", "money");
    byte[] order = new SchemaId(0, GUID).prependTo(SEVEN);
    SchemaAndValue read = converter().toConnectData(TOPIC, order);
    assertThat(read.value()).hasToString("Struct{m=Struct{eu=7}}");
    assertThat(read.schema().version()).isEqualTo(3);

    registry.intercept(request -> request.path().endsWith("/ids") ? new Reply(404, "") : null);
    assertThat(outage(converter(), order).code()).isEqualTo("404");
  }

  @Test
  void aJsonSchemasReferenceTakesItsContextToo() {
    registry.add("text", 1, 4, json("{'type':'integer'}")).put("schemaType", "JSON");
    registry.add(":.eu:text", 1, 5, json("{'type':'string'}")).put("schemaType", "JSON");
    refer(registry.add(":.eu:orders-value", 1, 10, json("{'$ref':'t.json'}")), "t.json", "text")
        .put("schemaType", "JSON");
    assertThat(
            converter("formats=json-schema")
                .toConnectData(TOPIC, AvroBytes.frame(10, bytes("'a'")))
                .value())
        .isEqualTo("a");
  }
}
