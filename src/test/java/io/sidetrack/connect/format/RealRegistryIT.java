package io.sidetrack.connect.format;

import static io.sidetrack.connect.format.WithRegistry.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.FallbackConverter;
import io.sidetrack.connect.rig.Apicurio;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.RegistryApi;
import io.sidetrack.connect.rig.RegistryApi.Reference;
import io.sidetrack.connect.rig.Sandbox;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.ResourceLock;

/** The converter's client against Apicurio Registry, and {@link RegistryDouble} beside it. */
@OnRig
@ResourceLock(Apicurio.LOCK)
class RealRegistryIT {
  private static FallbackConverter converter(String url) {
    FallbackConverter converter = new FallbackConverter();
    converter.configure(Map.of("schema.registry.url", url), false);
    return converter;
  }

  @Test
  void writesAndReadsAvroAndTellsAnUnknownIdFromAWrongUrl(Sandbox box) {
    String url = Apicurio.shared().url();
    String topic = box.name("orders");
    Schema schema = SchemaBuilder.struct().name(topic).field("id", Schema.INT32_SCHEMA).build();
    byte[] order = converter(url).fromConnectData(topic, schema, new Struct(schema).put("id", 7));
    byte[] unknownGuid = new SchemaId(0, UUID.randomUUID()).prependTo(new byte[1]);

    assertThat(converter(url).toConnectData(topic, order))
        .matches(read -> read.value().toString().equals("Struct{id=7}"))
        .matches(read -> read.schema().version() == 1);
    assertThat(converter(url).toConnectData("another", order).schema().version()).isNull();
    for (byte[] value : List.of(AvroBytes.frame(999_999, new byte[1]), unknownGuid)) {
      assertThat(WithRegistry.refusal(converter(url), value).code()).isEqualTo("unknown-schema-id");
    }
    for (String wrong : List.of(url + "/wrong", url.replace("/apis/ccompat/v6", ""))) {
      for (byte[] value : List.of(order, unknownGuid)) {
        assertThat(WithRegistry.outage(converter(wrong), value))
            .hasMessageContaining("check schema.registry.url");
      }
    }
  }

  @Test
  void theDoubleAnswersAsTheRealRegistryDoes(Sandbox box) {
    RegistryApi standIn = new RegistryApi(box.own(RegistryDouble.launch()).url());

    List<String> real = converse(Apicurio.shared().api(), box.name("s"));

    assertThat(converse(standIn, box.name("s"))).containsExactlyElementsOf(real);
    assertThat(real).anyMatch(line -> line.contains("JSON")).anyMatch(line -> line.contains("404"));
  }

  /** Makes every kind of request that Sidetrack makes, and notes what it reads of each answer. */
  private static List<String> converse(RegistryApi api, String name) {
    String part = json("{'type':'fixed','name':'" + name + "','size':1}");
    String whole = json("{'type':'array','items':'" + name + "'}");
    String other = json("{'type':'object','title':'" + name + "','properties':{}}");
    Reference reference = new Reference(name, name + "/part", 1);
    List<Integer> ids =
        List.of(
            api.register(reference.subject(), "AVRO", part),
            api.register(name, "AVRO", whole, reference),
            api.register(name, "AVRO", whole, reference),
            api.register(name + "-copy", "AVRO", part),
            api.register(name, "JSON", other));
    List<String> notes = new ArrayList<>(List.of("ids " + ids.stream().map(ids::indexOf).toList()));
    for (int id : List.of(ids.get(0), ids.get(1), ids.get(4), 999_999)) {
      // Only Confluent's registry adds the subject and the version here, and the double follows it.
      notes.add(note(api.send("/schemas/ids/" + id + "?subject=" + name, null), "schemaType"));
    }
    String subject = "/subjects/" + name;
    for (String path :
        List.of(
            subject + "%2Fpart/versions/1?deleted=true",
            subject + "/versions/1",
            subject + "/versions/latest",
            subject + "/versions/9",
            subject + "-none/versions/1",
            subject + "-none/versions/latest",
            "/wrong/schemas/ids/1")) {
      notes.add(note(api.send(path, null), "schemaType", "subject", "version"));
    }
    String lookUp = "?normalize=false&deleted=true";
    notes.add(
        note(api.send(subject + lookUp, RegistryApi.schema("AVRO", whole, reference)), "version"));
    notes.add(note(api.send(subject + lookUp, RegistryApi.schema("JSON", other)), "version"));
    notes.add(note(api.send(subject + lookUp, RegistryApi.schema("AVRO", part))));
    notes.add(note(api.send(subject + "-none" + lookUp, RegistryApi.schema("AVRO", part))));
    notes.add(note(api.send(subject + "/versions", RegistryApi.schema("AVRO", "{cut short"))));
    return notes;
  }

  private static String note(RegistryApi.Answer answer, String... fields) {
    JsonNode json = answer.json();
    if (answer.status() != 200) {
      // Registries differ in the last two digits of an error code, which Sidetrack does not read.
      boolean ownRefusal = json.get("error_code").asInt() / 100 == answer.status();
      return answer.status() + (ownRefusal ? " for the schema" : " for the path");
    }
    List<Object> read = new ArrayList<>(List.of(json.get("schema")));
    json.path("references").forEach(read::add);
    for (String field : fields) {
      read.add(json.path(field).asText(field.equals("schemaType") ? "AVRO" : ""));
    }
    return read.toString();
  }
}
