package io.sidetrack.connect.format.jsonschema;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.FallbackConverter;
import io.sidetrack.connect.format.AvroBytes;
import io.sidetrack.connect.format.DecodedData;
import io.sidetrack.connect.format.SchemaId;
import io.sidetrack.connect.format.chain.RecordCodec;
import io.sidetrack.connect.util.KafkaHeaders;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.storage.StringConverter;
import org.junit.jupiter.api.Test;

/** The format among other formats, its settings, and the corrections of its records. */
class JsonSchemaFormatTest extends WithJsonSchemas {
  private static final String PAYMENT =
      """
      {'required':['id'],'properties':{'id':{'type':'integer','minimum':1},'amount':DECIMAL,
        'days':{'items':DATE},'when':{'oneOf':[{'type':'boolean'},TIMESTAMP]}}}""";

  @Test
  void sharesATopicWithAvroAndJsonInAnyOrder() {
    byte[] avro = order();
    byte[] framed = framed(PAYMENT, "{'id':1}");
    for (String formats : new String[] {"avro,json-schema,json", "json, JSON-Schema, avro"}) {
      FallbackConverter converter = converter("formats=" + formats);
      assertThat(converter.toConnectData(TOPIC, avro).schema().name()).isEqualTo("Order");
      assertThat(converter.toConnectData(TOPIC, framed).value()).hasToString("Struct{id=1}");
      assertThat(read(converter, "{'id':1}").value()).isEqualTo(Map.of("id", 1L));
      assertThat(converter.formatsRead())
          .isEqualTo(Map.of("avro", 1L, "json-schema", 1L, "json", 1L));
      assertThat(refusal(converter, framed(PAYMENT, "{'id':0}")).code())
          .isEqualTo("schema-mismatch");
      assertThat(refusal(converter, framed(PAYMENT, "{'id':")).code()).isEqualTo("malformed");
      assertThat(refusal(converter, framed(PAYMENT, "")).code()).isEqualTo("malformed");
    }
  }

  @Test
  void aByteOrderMarkAndLineEndsChangeNothing() {
    assertThat(readFramed(PAYMENT, "\uFEFF{\r\n'id': 1\r\n}\r\n"))
        .isEqualTo(readFramed(PAYMENT, "{'id':1}"));
  }

  @Test
  void namesTheFormatThatIsMissingFromTheList() {
    assertThat(refusal(converter("formats=json-schema"), order()))
        .hasMessageEndingWith("is of type AVRO, not JSON Schema; add avro to formats")
        .matches(refusal -> refusal.code().equals("not-json-schema"));
    assertThat(refusal(converter(), framed(PAYMENT, "{'id':1}")))
        .hasMessageContaining("is of type JSON, not Avro; add json-schema to formats")
        .matches(refusal -> refusal.code().equals("not-avro"));
  }

  @Test
  void anOutageNeverFallsThrough() {
    byte[] record = framed(PAYMENT, "{'id':1}");
    registry.stop();
    assertThat(outage(converter("formats=json-schema,bytes"), record).code())
        .isEqualTo("unreachable");
  }

  @Test
  void anAliasOfTheSameNameStaysAnAlias() {
    for (String name : new String[] {"json-schema", "JSON-Schema"}) {
      FallbackConverter converter =
          converter(
              "formats=avro," + name,
              "formats." + name + ".type=" + StringConverter.class.getName());
      assertThat(read(converter, "text").value()).isEqualTo("text");
    }
  }

  @Test
  void plainJsonTakesTheSubjectsJsonSchema() {
    FallbackConverter converter =
        converter("formats=json-schema,json", "json.schema.subject=${topic}-value");
    byte[] framed = framed(PAYMENT, "{'id':1,'amount':'BOI=','days':[1]}");

    assertThat(read(converter, "{'id':1,'amount':'12.50','days':['1970-01-02']}"))
        .isEqualTo(converter.toConnectData(TOPIC, framed));
    assertThat(refusal(converter, bytes("{'id':1,'other':2}")))
        .hasMessageEndingWith("json: other: is not a field of the schema");
  }

  @Test
  void theConstraintsCanBeTurnedOffButNotTheTypes() {
    FallbackConverter converter =
        converter("formats=json-schema", "json.fail.invalid.schema=false");

    assertThat(converter.toConnectData(TOPIC, framed(PAYMENT, "{'id':0,'amount':null}")).value())
        .hasToString("Struct{id=0}");
    assertThat(refusal(converter, framed(PAYMENT, "{}"))).hasMessageContaining("id: is missing");
  }

  @Test
  void doesNotWriteNewRecords() {
    assertThatThrownBy(
            () -> converter("formats=json-schema").fromConnectData(TOPIC, Schema.INT32_SCHEMA, 1))
        .isInstanceOf(DataException.class)
        .hasMessageContaining("put avro or json first");
  }

  private static byte[] edit(
      RecordCodec codec, Headers headers, byte[] record, String from, String to) {
    DecodedData decoded = codec.decode(TOPIC, headers, record);
    String shown = RecordCodec.toJson(decoded.data());
    assertThat(shown).contains(json(from));
    return codec.encode(
        TOPIC, headers, decoded, codec.fromJson(decoded, shown.replace(json(from), json(to))));
  }

  @Test
  void aRecordThatDoesNotFitIsShownReadablyAndACorrectionChangesNothingElse() {
    RecordCodec codec = RecordCodec.of(settings("formats=json-schema"), false);
    Headers none = KafkaHeaders.empty();
    String rest = "'amount':'BOI=','days':[1],'when':1000,'extra':1.10}";
    byte[] bad = framed(PAYMENT, "{'id':'seven'," + rest);
    byte[] good = framed(PAYMENT, "{'id':7," + rest);

    assertThat(RecordCodec.toJson(codec.decode(TOPIC, none, bad).data()))
        .isEqualTo(
            json(
                "{'id':'seven','amount':12.50,'days':['1970-01-02'],'when':'1970-01-01T00:00:01Z','extra':1.10}"));
    assertThat(edit(codec, none, bad, "'seven'", "7")).isEqualTo(good);
    assertThat(edit(codec, none, good, "12.50", "'1000'"))
        .as("a person's text is digits, and never base64")
        .isEqualTo(framed(PAYMENT, "{'id':7," + rest.replace("BOI=", "AYag")));
    assertThatThrownBy(() -> edit(codec, none, bad, "'seven'", "0"))
        .hasMessageContaining("id: must be at least 1");
    assertThatThrownBy(() -> edit(codec, none, good, "12.50", "12.501"))
        .hasMessage("amount: has more than 2 decimal places");
  }

  @Test
  void aCorrectionKeepsALargeFloatReadable() {
    FallbackConverter converter = converter("formats=json-schema");
    String schema = "{'items':{'type':'number','connect.type':'float32'}}";
    byte[] record = framed(schema, "[5.5384698E8,1]");

    byte[] corrected =
        edit(RecordCodec.of(settings(), false), KafkaHeaders.empty(), record, "1]", "2]");

    assertThat(converter.toConnectData(TOPIC, corrected).value())
        .isEqualTo(List.of(5.5384698E8f, 2f));
  }

  @Test
  void aSchemaIdInAHeaderStaysThere() {
    Headers headers =
        KafkaHeaders.empty()
            .add(
                SchemaId.headerName(false),
                AvroBytes.frame(register("orders-value", PAYMENT), new byte[0]));

    assertThat(edit(RecordCodec.of(settings(), false), headers, bytes("{'id':0}"), "0", "1"))
        .isEqualTo(bytes("{'id':1}"));
  }

  @Test
  void theToolsReadForConfluentsConverterAndCheckAsLittleAsItDoes() {
    RecordCodec codec =
        RecordCodec.forConverter(
            "io.confluent.connect.json.JsonSchemaConverter", settings(), false);

    assertThat(edit(codec, KafkaHeaders.empty(), framed(PAYMENT, "{'id':1}"), "1", "0"))
        .isEqualTo(framed(PAYMENT, "{'id':0}"));
  }
}
