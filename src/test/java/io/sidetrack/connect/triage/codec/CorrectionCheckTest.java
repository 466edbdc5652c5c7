package io.sidetrack.connect.triage.codec;

import static io.sidetrack.connect.rig.ConnectorConfigs.JSON_CONVERTER;
import static io.sidetrack.connect.rig.ConnectorConfigs.STRING_CONVERTER;
import static io.sidetrack.connect.rig.KafkaTestClient.bytes;
import static io.sidetrack.connect.rig.KafkaTestClient.text;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.format.AvroBytes;
import io.sidetrack.connect.format.RegistryDouble;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.transforms.RepairRules;
import io.sidetrack.connect.util.KafkaHeaders;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.json.JsonConverter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What each converter makes of a correction, and what the operator is told about it. */
class CorrectionCheckTest {
  private static final String FALLBACK = "io.sidetrack.connect.FallbackConverter";
  private static final String AVRO_SCHEMA =
      """
      {"type":"record","name":"Order","fields":[{"name":"amount","type":"long"}]}""";
  private static final Order ORDER = Order.bad(1);

  private RecordCodecs codecs = connector(JSON_CONVERTER);
  private RawRecord record = record(bytes("1"), bytes(ORDER.json()));

  private record Result(RecordBytes bytes, CorrectionCheck check) {}

  /** The settings of a connector with text keys, from pairs of the value converter's settings. */
  private static Map<String, String> settings(String valueConverter, String... pairs) {
    Map<String, String> settings = new HashMap<>();
    settings.put("key.converter", STRING_CONVERTER);
    settings.put("value.converter", valueConverter);
    for (int i = 0; i < pairs.length; i += 2) {
      settings.put("value.converter." + pairs[i], pairs[i + 1]);
    }
    return settings;
  }

  private static RecordCodecs connector(String valueConverter, String... pairs) {
    return new RecordCodecs(settings(valueConverter, pairs), Map.of());
  }

  private static RawRecord record(byte[] key, byte[] value, Header... headers) {
    return new RawRecord(
        new RecordAddress("orders", 0, 1),
        1,
        TimestampType.CREATE_TIME,
        new RecordBytes(key, value, List.of(headers)));
  }

  private Result checked(RecordBytes bytes) {
    return new Result(bytes, codecs.check(record, bytes));
  }

  private Result typeValue(String text) {
    return checked(codecs.encodeEdits(record, null, new PayloadEdit.Typed(text), null));
  }

  private Result typeKey(String text) {
    return checked(codecs.encodeEdits(record, new PayloadEdit.Typed(text), null, null));
  }

  private Result set(String assignment) {
    RepairRules rules = RepairRules.parseAssignments("--set", List.of(assignment));
    return checked(codecs.correct(record, rules::apply, null).orElseThrow());
  }

  private static Struct readByKafka(byte[] value) {
    try (JsonConverter converter = new JsonConverter()) {
      converter.configure(Map.of(), false);
      return (Struct) converter.toConnectData("orders", value).value();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {JSON_CONVERTER, "JsonConverter", "Json"})
  void jsonConverterNeedsAnEnvelopeByDefault(String name) {
    codecs = connector(name);
    record = record(null, bytes(ORDER.plainJson()));

    assertThat(codecs.valueCodec().decodeForDisplay(record).problem()).contains("envelope");
    assertThatThrownBy(() -> set("amount=1")).hasMessageContaining("needs the envelope");
    assertThatThrownBy(() -> typeValue("{\"id\":1}")).hasMessageContaining("needs the envelope");
    Result enveloped = typeValue(ORDER.json());
    assertThat(enveloped.check).isEqualTo(CorrectionCheck.NO_WARNINGS);
    assertThat(codecs.diff(record, enveloped.bytes))
        .containsExactly(new FieldChange("value (format)", "\"json\"", "\"json in an envelope\""));
  }

  @Test
  void plainJsonPassesWhereTheConverterTakesIt() {
    record = record(null, bytes("{\"amount\":-1}"));
    codecs = connector(JSON_CONVERTER, "schemas.enable", " FALSE ");
    assertThat(text(set("amount=1").bytes.value())).isEqualTo("{\"amount\":1}");

    String schema = "{\"type\":\"struct\",\"fields\":[{\"field\":\"amount\",\"type\":\"int64\"}]}";
    codecs = connector(JSON_CONVERTER, "schema.content", schema);
    assertThat(text(set("amount=1").bytes.value())).isEqualTo("{\"amount\":1}");
    assertThatThrownBy(() -> typeValue("{}")).hasMessageContaining("JsonConverter says");
  }

  @Test
  void thePartThatIsNotEditedIsCheckedToo() {
    record = record(bytes("1"), bytes("{broken"));

    assertThatThrownBy(() -> typeKey("2")).hasMessageContaining("value, which this correction");
    assertThat(typeKey("1").check).isEqualTo(CorrectionCheck.NO_WARNINGS);
  }

  @Test
  void whatJsonConverterWouldLoseIsRefusedOnlyInAnEdit() {
    String readAsZero = ORDER.json().replace("-101", "\"plenty\"");
    assertThatThrownBy(() -> typeValue(readAsZero)).hasMessageContaining("amount");

    record = record(bytes("1"), bytes(readAsZero));
    assertThat(typeKey("2").check).isEqualTo(CorrectionCheck.NO_WARNINGS);
  }

  @Test
  void anEnvelopeGainsTheFieldsThatAnEditAdds() {
    String added = ORDER.plainJson().replace("{", "{\"fee\":1.50,\"currency\":\"EUR\",");
    Struct read = readByKafka(typeValue(added).bytes.value());

    assertThat(read.get("fee")).isEqualTo(new BigDecimal("1.50"));
    assertThat(read.get("currency")).isEqualTo("EUR");
    assertThat(read.schema().field("fee").schema())
        .isEqualTo(
            readByKafka(set("fee=decimal('1.50')").bytes.value()).schema().field("fee").schema());
  }

  @Test
  void aChangeOfOnlyTheEnvelopesSchemaIsAChange() {
    assertThat(typeValue(ORDER.json()).bytes.value()).isSameAs(record.bytes().value());
    assertThat(codecs.diff(record, typeValue(ORDER.json().replace("int64", "int32")).bytes))
        .extracting(FieldChange::path)
        .containsExactly("value (bytes)");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "null",
        "{\"schema\":null,\"payload\":null}",
        "{\"schema\":{\"type\":\"string\",\"optional\":true},\"payload\":null}"
      })
  void everyWayToANullValueIsADelete(String typed) {
    assertThat(typeValue(typed).check.delete()).isTrue();
    record = record(bytes("1"), bytes("{broken"));
    assertThat(typeValue(typed).check.delete()).isTrue();
  }

  @Test
  void aTombstoneIsANewDeleteOnlyUnderAnotherKey() {
    assertThat(set("value=null").check.delete()).isTrue();
    record = record(bytes("1"), null);
    List<Header> headers = List.of(RecordBytes.textHeader("note", "again"));

    assertThat(checked(new RecordBytes(bytes("1"), null, headers)).check.delete()).isFalse();
    assertThat(typeKey("2").check.delete()).isTrue();
  }

  @Test
  void theWordNullIsTextForStringConverter() {
    codecs = connector(STRING_CONVERTER);
    assertThat(text(typeValue("null").bytes.value())).isEqualTo("null");
    assertThat(typeValue("null").check.delete()).isFalse();
  }

  @Test
  void aNullKeyTakesTextOrAJsonString() {
    record = record(null, bytes(ORDER.json()));

    assertThat(text(typeKey("cust-17").bytes.key())).isEqualTo("cust-17");
    assertThat(text(typeKey("\"cust-17\"").bytes.key())).isEqualTo("cust-17");
    assertThat(text(typeKey("1.50").bytes.key())).isEqualTo("1.50");
    assertThat(typeKey("null").bytes.key()).isNull();
  }

  @Test
  void bytesTakeTextOrBase64() {
    codecs = connector(STRING_CONVERTER);
    record = record(null, "José".getBytes(ISO_8859_1));
    DisplayedPayload shown = codecs.valueCodec().decodeForDisplay(record);

    assertThat(EditTemplates.asLatin1(codecs.valueCodec(), record, shown)).isEqualTo("José");
    assertThat(text(typeValue("José").bytes.value())).isEqualTo("José");
    assertThat(text(typeValue("Sm9zZQ==").bytes.value())).isEqualTo("Jose");
    assertThat(text(codecs.encodeEdits(record, null, new PayloadEdit.Text("Jose"), null).value()))
        .isEqualTo("Jose");
  }

  @Test
  void textIsWrittenInTheConvertersEncoding() {
    codecs = connector(STRING_CONVERTER, "converter.encoding", "ISO-8859-1");
    record = record(null, "José".getBytes(ISO_8859_1));

    assertThat(codecs.valueCodec().decodeForDisplay(record).text()).isEqualTo("José");
    assertThat(typeValue("René").bytes.value()).isEqualTo("René".getBytes(ISO_8859_1));
    assertThatThrownBy(() -> typeValue("5 €")).hasMessageContaining("ISO-8859-1");
  }

  @Test
  void anUnknownSchemaIdIsReplacedByTypedJsonAndNothingIsRegistered() {
    try (RegistryDouble registry = RegistryDouble.launch()) {
      Header unknownId = KafkaHeaders.header("__value_schema_id", new byte[] {0, 0, 0, 0, 99});
      record = record(null, new byte[] {-1}, unknownId);
      codecs = connector(FALLBACK, "schema.registry.url", registry.url());
      assertThat(typeValue("{\"amount\":5}").bytes.headers()).isEmpty();

      codecs = connector("AvroConverter", "schema.registry.url", registry.url());
      assertThatThrownBy(() -> typeValue("{\"amount\":5}"))
          .hasMessageContaining("no subject orders-value");
      int id = registry.register("orders-value", AVRO_SCHEMA);
      assertThat(typeValue("{\"amount\":5}").bytes.value())
          .isEqualTo(AvroBytes.record(id, AVRO_SCHEMA, 5L));

      codecs =
          new RecordCodecs(
              Map.of("key.converter", "AvroConverter"),
              Map.of("schema.registry.url", registry.url()));
      assertThatThrownBy(() -> set("key as int64 = 1")).hasMessageContaining("orders-key");
      assertThat(registry.requests()).allMatch(request -> request.method().equals("GET"));
    }
  }

  @Test
  void aConverterThatIsNotAtHandLeavesTheCorrectionUnchecked() {
    record = record(bytes("1"), bytes("{\"amount\":-1}"));

    codecs = connector("com.example.OwnConverter");
    assertThat(set("amount=1").check.unchecked()).contains("com.example.OwnConverter");
    assertThat(set("key='2'").check.unchecked()).contains("value converter");
    codecs = connector("com.example.JsonConverter");
    assertThat(set("amount=1").check.unchecked()).contains("com.example.JsonConverter");
    codecs = connector(FALLBACK, "formats", "json", "json.schema.file", "/on/the/worker.avsc");
    assertThat(set("amount=1").check.unchecked()).contains("/on/the/worker.avsc");
    codecs = new RecordCodecs(Map.of(), Map.of());
    assertThat(set("amount=1").check.unchecked()).contains("not known");

    record = record(null, record.bytes().value());
    codecs = new RecordCodecs(Map.of("key.converter", "com.example.OwnConverter"), Map.of());
    assertThat(text(set("key='a'").bytes.key())).isEqualTo("a");
    assertThat(set("key='a'").check.unchecked()).contains("OwnConverter is not installed.");
  }

  @Test
  void theCheckFollowsTheConnectorAndNotAReprocessorsOwnConverter() {
    record = record(null, bytes("{\"amount\":-1}"));
    AtomicReference<Map<String, String>> journal = new AtomicReference<>(settings(JSON_CONVERTER));
    ConverterOverrides own = ConverterOverrides.from(settings(FALLBACK, "formats", "json"));
    codecs = new RecordCodecs(journal::get, own, Map.of());
    assertThatThrownBy(() -> set("amount=1")).hasMessageContaining("needs the envelope");

    journal.set(settings(JSON_CONVERTER, "schemas.enable", "false"));
    assertThat(set("amount=1").check).isEqualTo(CorrectionCheck.NO_WARNINGS);
  }

  @Test
  void anUnreadableOriginalCanBeRestoredButNotEditedIntoAnotherUnreadableRecord() {
    RecordBytes broken = new RecordBytes(bytes("1"), bytes("{broken"), List.of());
    RecordBytes otherKey = new RecordBytes(bytes("2"), broken.value(), List.of());

    assertThat(codecs.checkRestored(record, broken, broken).unchecked()).contains("as it came");
    assertThatThrownBy(() -> codecs.checkRestored(record, broken, otherKey))
        .hasMessageContaining("could not read the value");
  }
}
