package io.sidetrack.connect.format.avro;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.FallbackConverter;
import io.sidetrack.connect.format.AvroBytes;
import io.sidetrack.connect.format.UndecodableException;
import io.sidetrack.connect.format.WithRegistry;
import io.sidetrack.connect.format.chain.RecordCodec;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Date;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Timestamp;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AvroFormatTest extends WithRegistry {
  private static final String LINKED =
      "{'type':'record','name':'N','fields':[{'name':'next','type':['null','N']}]}";

  private byte[] payload(String schema, String hex) {
    return AvroBytes.frame(
        registry.register("orders-value", json(schema)), HexFormat.of().parseHex(hex));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'int'                                    | 02ff                   | malformed       | 1 bytes follow the value
          'int'                                    | 8080808010             | schema-mismatch | out of range for int32
          {'type':'int','connect.type':'int8'}     | 8002                   | schema-mismatch | out of range for int8
          {'type':'int','logicalType':'time-millis'} | 01                   | schema-mismatch | not a time of day
          'long'                                   | ffffffffffffffffff03   | malformed       | more than 64 bits
          'boolean'                                | 02                     | malformed       | neither true nor false
          'string'                                 | 04c328                 | malformed       | not valid UTF-8
          'string'                                 | 01                     | malformed       | negative length
          'string'                                 | feffffff0f             | malformed       | cut short
          ['null','int']                           | 04                     | malformed       | none of the schema's 2 choices
          {'type':'array','items':['null','long']} | 80a8d6b907             | over-limit      | max.values
          {'type':'map','values':'int'}            | ffffffffffffffffff0100 | over-limit      | max.values
          {'type':'array','items':{'type':'array','items':{'type':'record','name':'E','fields':[]}}} | 0680897a0080897a0080897a0000 | over-limit | max.values
          {'type':'record','name':'R','fields':[{'name':'r','type':'R'}]} | 00 | unusable-schema | nested without end
          {'type':'nonsense'}                      | 00                     | unusable-schema | cannot be used
          """)
  void refusesWhatWouldBeMisread(String schema, String hex, String code, String reason) {
    UndecodableException refusal = refusal(converter(), payload(schema, hex));
    assertThat(refusal).hasMessageContaining(reason);
    assertThat(refusal.code()).isEqualTo(code);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'type':'fixed','size':1",
        "'type':'record','fields':[]",
        "'type':'record','fields':[{'name':'a','type':'int'}]",
        "'type':'record','fields':[{'name':'a','type':['null']}]",
        "'type':'record','fields':[{'name':'a','type':['null','Anything']}]"
      })
  void aSchemaThatOnlyHasTheNameOfSchemalessDataIsUnusable(String definition) {
    String schema = json("{'name':'io.confluent.connect.avro.Anything'," + definition + "}");
    byte[] record = AvroBytes.frame(registry.register("orders-value", schema), new byte[] {2});
    assertThat(refusal(converter(), record))
        .hasMessageContaining("is reserved")
        .matches(refusal -> refusal.code().equals("unusable-schema"));
  }

  @Test
  void limitsNesting() {
    assertThat(converter().toConnectData(TOPIC, payload(LINKED, "02".repeat(255) + "00")).value())
        .isInstanceOf(Struct.class);
    assertThat(
            converter("max.depth=500")
                .toConnectData(TOPIC, payload(LINKED, "02".repeat(499) + "00"))
                .value())
        .isInstanceOf(Struct.class);
    assertThat(refusal(converter(), payload(LINKED, "02".repeat(100_000) + "00")))
        .hasMessageContaining("max.depth");
  }

  @Test
  void readsBlocksThatStateTheirSize() {
    byte[] twoBlocks = payload("{'type':'array','items':'int'}", "03040204020600");
    assertThat(converter().toConnectData(TOPIC, twoBlocks).value()).isEqualTo(List.of(1, 2, 3));
  }

  @Test
  void theLastIdHeaderWinsAndANullOneIsIgnored() {
    byte[] order = order();
    Headers headers =
        new RecordHeaders()
            .add("__value_schema_id", new byte[] {9})
            .add("__value_schema_id", Arrays.copyOf(order, 5));
    SchemaAndValue expected = converter().toConnectData(TOPIC, order);
    assertThat(
            converter().toConnectData(TOPIC, headers, Arrays.copyOfRange(order, 5, order.length)))
        .isEqualTo(expected);
    assertThat(converter().toConnectData(TOPIC, headers.add("__value_schema_id", null), order))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({"JSON", "PROTOBUF"})
  void anIdOfAnotherSchemaTypeIsNotReadAsAvro(String type) {
    registry.add("orders-value", 1, 5, json("{'type':'string'}")).put("schemaType", type);
    assertThat(
            refusal(converter("formats=avro,json,string"), AvroBytes.frame(5, new byte[] {2, 'a'})))
        .hasMessageContaining("schema 5 is of type " + type);
  }

  @Test
  void aSchemaOfAnotherSubjectIsReadWithoutAVersion() {
    byte[] payload =
        AvroBytes.frame(registry.register("com.example.Count", json("'int'")), new byte[] {2});
    assertThat(converter().toConnectData(TOPIC, payload))
        .isEqualTo(new SchemaAndValue(Schema.INT32_SCHEMA, 1));
  }

  @Test
  void writesWhatItReadsBack() {
    Schema schema =
        SchemaBuilder.struct()
            .name("shop.Sale")
            .field("amount", Decimal.schema(2))
            .field("at", Timestamp.builder().optional().build())
            .field("bands", SchemaBuilder.map(Schema.INT8_SCHEMA, Schema.STRING_SCHEMA).build())
            .build();
    Struct sale =
        new Struct(schema)
            .put("amount", new BigDecimal("-1.50"))
            .put("at", new Date(5))
            .put("bands", Map.of((byte) 1, "peak"));
    FallbackConverter converter = converter();
    SchemaAndValue back =
        converter.toConnectData(TOPIC, converter.fromConnectData(TOPIC, schema, sale));
    assertThat(RecordCodec.toJson(back))
        .isEqualTo(json("{'amount':-1.50,'at':'1970-01-01T00:00:00.005Z','bands':[[1,'peak']]}"));
    Object schemaless = Map.of("a", List.of(1, 2L, "x", true), "b", Map.of("c", 0.5));
    assertThat(converter.toConnectData(TOPIC, converter.fromConnectData(TOPIC, null, schemaless)))
        .isEqualTo(new SchemaAndValue(null, schemaless));
    byte[] raw = converter.fromConnectData(TOPIC, Schema.BYTES_SCHEMA, new byte[] {7});
    assertThat(converter.toConnectData(TOPIC, raw).value())
        .isEqualTo(ByteBuffer.wrap(new byte[] {7}));
    assertThat(
            converter
                .toConnectData(
                    TOPIC, converter.fromConnectData(TOPIC, Schema.OPTIONAL_STRING_SCHEMA, "s"))
                .value())
        .isEqualTo("s");
    assertThat(converter.fromConnectData(TOPIC, schema, null)).isNull();
  }

  @Test
  void writesWithoutRegistering() {
    byte[] order = order();
    assertThat(
            converter("use.latest.version=true")
                .fromConnectData(TOPIC, null, Map.of("id", 7, "amount", 12.5)))
        .isEqualTo(order);
    assertThatThrownBy(
            () ->
                converter("auto.register.schemas=false")
                    .fromConnectData(TOPIC, Schema.STRING_SCHEMA, "s"))
        .hasMessageContaining("lacks the record's schema");
  }

  @Test
  void readsOldRecordsAsTheLatestVersionWhenAsked() {
    byte[] old = order();
    registry.register(
        "orders-value",
        json(
            """
            {'type':'record','name':'Order','fields':[
              {'name':'number','aliases':['id'],'type':'long'},
              {'name':'channel','type':'string','default':'web'}]}"""));
    SchemaAndValue data = converter("use.latest.version=true").toConnectData(TOPIC, old);
    assertThat(data.schema().version()).isEqualTo(2);
    assertThat(data.value())
        .isEqualTo(new Struct(data.schema()).put("number", 7L).put("channel", "web"));

    registry.register("orders-value", json("'string'"));
    assertThat(refusal(converter("use.latest.version=true"), old))
        .hasMessageContaining("does not resolve to the subject's latest schema");
  }

  @Test
  void aRecursiveRecordHasItsVersionThroughoutAndMayHaveABadDefault() {
    String node =
        json(
            "{'type':'record','name':'Node','fields':[{'name':'next','type':['null','Node'],'default':1}]}");
    byte[] twoNodes = AvroBytes.frame(registry.register("orders-value", node), new byte[] {2, 0});
    Struct first = (Struct) converter().toConnectData(TOPIC, twoNodes).value();
    assertThat(first.schema().version()).isEqualTo(1);
    assertThat(first.getStruct("next").schema().version()).isEqualTo(1);
  }

  @Test
  void aFixedValueStaysInItsOwnBranchOfAUnion() {
    String union = json("['bytes',{'type':'fixed','name':'Code','size':1}]");
    byte[] code = AvroBytes.frame(registry.register("orders-value", union), new byte[] {2, 7});
    Struct read = (Struct) converter().toConnectData(TOPIC, code).value();
    assertThat(read.getBytes("Code")).containsExactly(7);
    assertThat(read.get("bytes")).isNull();
  }
}
