package io.sidetrack.connect.format.json;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.FallbackConverter;
import io.sidetrack.connect.format.UndecodableException;
import io.sidetrack.connect.format.WithRegistry;
import io.sidetrack.connect.format.chain.RecordCodec;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Date;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Timestamp;
import org.apache.kafka.connect.json.JsonConverter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JsonFormatTest extends WithRegistry {
  private static final String WITH_SCHEMA = "json.schema.subject=${topic}-value";

  @Test
  void schemalessNumbersAreLongsAndDoublesUnlessThatWouldChangeThem() {
    assertThat(
            read(
                    converter(),
                    "[1, 12.50, -0.0, 0.30000000000000004, 18446744073709551617, 1234567890123456.78, 1e400, 1e-400]")
                .value())
        .isEqualTo(
            List.of(
                1L,
                12.5,
                -0.0,
                0.30000000000000004,
                new BigDecimal("18446744073709551617"),
                new BigDecimal("1234567890123456.78"),
                new BigDecimal("1e400"),
                new BigDecimal("1e-400")));
  }

  @Test
  void takesAByteOrderMarkAndSpace() {
    assertThat(read(converter(), "\uFEFF \r\n{'a':true}\r\n").value()).isEqualTo(Map.of("a", true));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        " ",
        "{'a':1} x",
        "{'a':1}{'a':2}",
        "1 2",
        "007",
        "{'a':1,'a':2}",
        "{'a':",
        "[1,]",
        "NaN",
        "truex",
        "1\0",
        "[1e99999999999]",
        "[1e9999]"
      })
  void refusesAnythingButOneValue(String text) {
    assertThat(refusal(converter(), bytes(text))).hasMessageContaining("json: ");
  }

  @ParameterizedTest
  @ValueSource(strings = {"22c32822", "22c08022", "22eda08022", "22f490808022", "7b22c080223a317d"})
  void refusesBadUtf8(String hex) {
    assertThat(refusal(converter(), HexFormat.of().parseHex(hex))).hasMessageContaining("UTF-8");
  }

  @Test
  void limitsNestingAndSize() {
    assertThat(read(converter(), "[".repeat(256) + "]".repeat(256)).value())
        .isInstanceOf(List.class);
    assertThat(refusal(converter(), bytes("[".repeat(1_000_000))))
        .hasMessageContaining("max.depth");
    assertThat(refusal(converter("max.values=3"), bytes("[1,2,3]")))
        .hasMessageContaining("max.values");
    assertThat(refusal(converter(), bytes("9".repeat(100_000))).code()).isEqualTo("over-limit");
  }

  @ParameterizedTest
  @ValueSource(strings = {"BASE64", "NUMERIC"})
  void readsEnvelopesAsKafkaDoes(String decimalFormat) {
    Schema schema =
        SchemaBuilder.struct()
            .name("Sale")
            .field("amount", Decimal.schema(2))
            .field("at", Timestamp.SCHEMA)
            .field("raw", Schema.BYTES_SCHEMA)
            .field("rate", Schema.FLOAT32_SCHEMA)
            .field("tier", SchemaBuilder.string().defaultValue("free").build())
            .field("bands", SchemaBuilder.map(Schema.INT16_SCHEMA, Schema.STRING_SCHEMA).build())
            .build();
    Struct sale =
        new Struct(schema)
            .put("amount", new BigDecimal("12345678901234567890.10"))
            .put("at", new Date(9))
            .put("raw", new byte[] {1})
            .put("rate", 0.1f)
            .put("bands", Map.of((short) 1, "peak"));
    try (JsonConverter kafka = new JsonConverter()) {
      kafka.configure(Map.of("decimal.format", decimalFormat), false);
      byte[] envelope = kafka.fromConnectData(TOPIC, schema, sale);
      assertThat(converter().toConnectData(TOPIC, envelope))
          .isEqualTo(kafka.toConnectData(TOPIC, envelope));
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "2}",
        "-2 }",
        "null}",
        "2}\n",
        "2,'more':3}",
        "2,'payload':3}",
        "2} }",
        "2",
        "}",
        "2.5}",
        "'}",
        "\uFEFF2}"
      })
  void anEnvelopeReadsTheSameAfterOneLikeIt(String rest) {
    String head = "{'schema':{'type':'int32','optional':true}, 'payload': ";
    FallbackConverter warm = converter("formats=json");
    assertThat(read(warm, head + "1}").value()).isEqualTo(1);
    assertThat(outcome(warm, head + rest))
        .isEqualTo(outcome(converter("formats=json"), head + rest));
  }

  private static Object outcome(FallbackConverter converter, String text) {
    try {
      return read(converter, text);
    } catch (UndecodableException e) {
      return e.getMessage();
    }
  }

  @Test
  void tellsEnvelopesFromLookalikes() {
    assertThat(read(converter(), "{'payload':0.1,'schema':{'type':'float'}}"))
        .isEqualTo(new SchemaAndValue(Schema.FLOAT32_SCHEMA, 0.1f));
    assertThat(read(converter(), "{'schema':null,'payload':0.5}"))
        .isEqualTo(new SchemaAndValue(null, 0.5));
    assertThat(read(converter(), "{'schema':'v1','payload':0.5}").value())
        .isEqualTo(Map.of("schema", "v1", "payload", 0.5));
    assertThat(read(converter("json.envelope=never"), "{'schema':null,'payload':1}").value())
        .isInstanceOf(Map.class);
    assertThat(refusal(converter("json.envelope=always"), bytes("{}")))
        .hasMessageContaining("no envelope");
    assertThat(refusal(converter(), bytes("{'schema':{'type':'int8'},'payload':300}")))
        .hasMessageContaining("out of range");
    assertThat(refusal(converter(), bytes("{'schema':{'type':'struct'},'payload':{}}")))
        .hasMessageContaining("schema is invalid");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'id':7,'amount':12.5}",
        "{'amount':'12.500','id':7.0,'carrier':'post'}",
        "{'id':7,'amount':1.25e1}"
      })
  void shapedJsonIsItsAvroTwin(String text) {
    byte[] avro = order();
    FallbackConverter converter = converter(WITH_SCHEMA);
    assertThat(read(converter, text)).isEqualTo(converter.toConnectData(TOPIC, avro));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'int'                                              | 2147483648 | is out of range for int32
          'long'                                             | 9223372036854775808 | has a fraction, or is out of range
          'long'                                             | 1.5        | has a fraction
          'long'                                             | '1'        | expected a whole number but found text
          'string'                                           | 1          | expected text but found a number
          'boolean'                                          | 'true'     | expected true or false
          'string'                                           | null       | must not be null
          'float'                                            | 16777217   | has more digits than a float holds
          'float'                                            | 1e39       | has more digits than a float holds
          'double'                                           | 9007199254740993 | has more digits than a double holds
          'bytes'                                            | '?'        | is not base64
          {'type':'fixed','name':'F','size':2}               | 'AA=='     | is not 2 bytes long
          {'type':'enum','name':'E','symbols':['A']}         | 'B'        | is not a symbol of the enum E
          {'type':'bytes','logicalType':'decimal','precision':4,'scale':2} | 1.005 | has more than 2 decimal places
          {'type':'bytes','logicalType':'decimal','precision':4,'scale':2} | 100   | has more than 4 digits
          {'type':'long','logicalType':'timestamp-millis'}   | '2030-01-01T00:00:00' | is not written like
          {'type':'long','logicalType':'timestamp-millis'}   | '2030-01-01T00:00:00.0001Z' | is finer than
          ['int','boolean']                                  | 'x'        | fits no branch of the union
          """)
  void aMisfitNamesItsPath(String type, String value, String reason) {
    registry.register(
        "orders-value",
        json(
            "{'type':'record','name':'R','fields':[{'name':'xs','type':{'type':'array','items':"
                + type
                + "}}]}"));
    assertThat(refusal(converter(WITH_SCHEMA), bytes("{'xs':[" + value + "]}")))
        .hasMessageContaining("json: xs[0]: " + reason);
  }

  @Test
  void missingAndUnknownFields() {
    order();
    assertThat(refusal(converter(WITH_SCHEMA), bytes("{'id':7}")))
        .hasMessageContaining("amount: is missing and has no default");
    String extra = "{'id':7,'amount':1,'carrier':null,'colour':'red'}";
    assertThat(refusal(converter(WITH_SCHEMA), bytes(extra)))
        .hasMessageContaining("colour: is not a field of the schema");
    assertThat(
            RecordCodec.toJson(read(converter(WITH_SCHEMA, "json.unknown.fields=ignore"), extra)))
        .isEqualTo(json("{'id':7,'amount':1.00,'carrier':null,'currency':'EUR'}"));
  }

  @Test
  void everyKindOfDefaultFillsIn() {
    registry.register(
        "orders-value",
        json(
            """
            {'type':'record','name':'R','fields':[
              {'name':'box','type':{'type':'record','name':'B','fields':[{'name':'w','type':'int'}]},'default':{'w':1}},
              {'name':'fee','type':{'type':'bytes','logicalType':'decimal','precision':4,'scale':2},'default':'d'},
              {'name':'day','type':{'type':'int','logicalType':'date'},'default':1},
              {'name':'one','type':['long'],'default':5},
              {'name':'either','type':['int','string'],'default':3},
              {'name':'tags','type':{'type':'array','items':'string'},'default':['new']}]}"""));
    assertThat(RecordCodec.toJson(read(converter(WITH_SCHEMA), "{}")))
        .isEqualTo(
            json(
                "{'box':{'w':1},'fee':1.00,'day':'1970-01-02','one':5,'either':{'int':3,'string':null},'tags':['new']}"));
  }

  @Test
  void aUnionTakesItsClosestBranch() {
    registry.register(
        "orders-value", json("{'type':'array','items':['bytes','long','double','string']}"));
    List<?> items =
        (List<?>) read(converter(WITH_SCHEMA), "[1, 1.0, 'abcd', {'double':2}]").value();
    assertThat(items)
        .map(Object::toString)
        .containsExactly(
            "Struct{long=1}", "Struct{double=1.0}", "Struct{string=abcd}", "Struct{double=2.0}");
  }

  @Test
  void ambiguousUnionsCannotTakeForEver() {
    registry.register(
        "orders-value",
        json(
            "{'type':'record','name':'A','fields':[{'name':'x','type':['A',{'type':'record','name':'B','fields':[{'name':'x','type':['A','B']}]}]}]}"));
    assertThat(
            refusal(
                    converter(WITH_SCHEMA, "max.values=10000"),
                    bytes("{'x':".repeat(100) + "1" + "}".repeat(100)))
                .code())
        .isEqualTo("over-limit");
  }

  @Test
  void shapesToAFileAsItWasSaved(@TempDir Path folder) throws IOException {
    Path file =
        Files.writeString(
            folder.resolve("order.avsc"), "\uFEFF" + ORDER.replace("\n", "\r\n") + "\r\n\r\n");
    FallbackConverter converter =
        converter("formats=json", "schema.registry.url=", "json.schema.file=" + file);
    assertThat(
            ((Struct) read(converter, "{'id':1,'amount':12345678901234567890.12}").value())
                .get("amount"))
        .isEqualTo(new BigDecimal("12345678901234567890.12"));
    assertThatThrownBy(() -> converter("json.schema.file=" + folder.resolve("none")))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining("cannot be read");
    Files.writeString(file, json("{'type':'int',\n}"));
    assertThatThrownBy(() -> converter("json.schema.file=" + file))
        .hasMessageEndingWith("at line 2, column 1");
  }

  @Test
  void followsTheSubjectAndOutlastsTheRegistry() {
    FallbackConverter converter = converter(WITH_SCHEMA, "latest.cache.ttl.sec=0");
    assertThat(outage(converter, bytes("1"))).hasMessageContaining("no subject 'orders-value'");
    registry.register("orders-value", json("'int'"));
    assertThat(read(converter, "1").value()).isEqualTo(1);
    registry.register("orders-value", json("'long'"));
    assertThat(read(converter, "1").value()).isEqualTo(1L);
    registry.stop();
    assertThat(read(converter, "2").value()).isEqualTo(2L);
  }

  @Test
  void aFileThatIsRegisteredGivesAvrosSchemaButNeedsNoRegistry(@TempDir Path folder)
      throws IOException {
    String file = "json.schema.file=" + Files.writeString(folder.resolve("order.avsc"), ORDER);
    byte[] order = order();
    FallbackConverter converter = converter(file);
    assertThat(read(converter, "{'id':7,'amount':12.5}"))
        .isEqualTo(converter.toConnectData(TOPIC, order));
    registry.stop();
    assertThat(read(converter(file), "{'id':7,'amount':12.5}").schema().version()).isNull();
  }
}
