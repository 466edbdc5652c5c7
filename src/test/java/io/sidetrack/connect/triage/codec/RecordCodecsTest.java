package io.sidetrack.connect.triage.codec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.format.AvroBytes;
import io.sidetrack.connect.format.RegistryDouble;
import io.sidetrack.connect.format.SmallStack;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.transforms.RepairRules;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.errors.RetriableException;
import org.junit.jupiter.api.Test;

class RecordCodecsTest {
  private static final String SCHEMA =
      """
      {"type":"record","name":"Order","fields":[{"name":"amount","type":"long"}]}""";
  private static final Map<String, String> JSON_ONLY =
      Map.of(
          "key.converter", "org.apache.kafka.connect.storage.StringConverter",
          "value.converter", "io.sidetrack.connect.FallbackConverter",
          "value.converter.formats", "json");

  private final RecordCodecs codecs = new RecordCodecs(JSON_ONLY, Map.of());

  private static RawRecord record(byte[] value) {
    List<Header> headers =
        List.of(new RecordHeader("raw", new byte[] {-1}), new RecordHeader("none", null));
    return new RawRecord(
        new RecordAddress("orders", 0, 1),
        1,
        TimestampType.CREATE_TIME,
        new RecordBytes(KafkaTestClient.bytes("42"), value, headers));
  }

  private static RawRecord record(String value) {
    return record(KafkaTestClient.bytes(value));
  }

  private RecordBytes set(RawRecord record, String assignment) {
    RepairRules repairs = RepairRules.parseAssignments("--set", List.of(assignment));
    return codecs.correct(record, repairs::apply, null).orElseThrow();
  }

  private static RecordBytes edit(RecordCodecs codecs, RawRecord record, JsonNode value) {
    RecordBytes edited = codecs.encodeEdits(record, null, new PayloadEdit.Json(value), null);
    codecs.check(record, edited);
    return edited;
  }

  @Test
  void whatIsNotChangedKeepsItsBytes() {
    RawRecord record =
        record("{ \"amount\" : 1.50, \"big\": 12345678901234567890123, \"e\": 1e3 }");

    assertThat(set(record, "key='43'").value()).isSameAs(record.bytes().value());
    assertThat(set(record, "key='43'").headers()).isEqualTo(record.bytes().headers());
    assertThat(
            edit(
                codecs,
                record,
                JsonTrees.read(codecs.valueCodec().decodeForDisplay(record).indentedJson())))
        .isEqualTo(record.bytes());
  }

  @Test
  void aRecordAsDeepAsTheLimitIsCorrectedOnAnyStack() {
    String schema =
        """
        {"type":"record","name":"Link","fields":[
          {"name":"amount","type":"int"},{"name":"next","type":["null","Link","int"]}]}""";
    String rest = "0200".repeat(499) + "00";
    try (RegistryDouble registry = RegistryDouble.launch()) {
      int id = registry.register("orders-value", schema);
      Map<String, String> settings = new HashMap<>(JSON_ONLY);
      settings.put("value.converter.formats", "avro");
      settings.put("value.converter.max.depth", "500");
      settings.put("value.converter.schema.registry.url", registry.url());
      RecordCodecs avro = new RecordCodecs(settings, Map.of());
      RepairRules repairs = RepairRules.parseAssignments("--set", List.of("amount=7"));
      Function<String, byte[]> correct =
          hex ->
              avro.correct(
                      record(AvroBytes.frame(id, HexFormat.of().parseHex(hex))),
                      repairs::apply,
                      null)
                  .orElseThrow()
                  .value();

      // A shallow record goes first, so that the small stack need not load classes.
      assertThat(correct.apply("0000")).endsWith(0x0e, 0);
      assertThat(SmallStack.call(() -> correct.apply("00" + rest)))
          .isEqualTo(AvroBytes.frame(id, HexFormat.of().parseHex("0e" + rest)));
    }
  }

  @Test
  void aDiffNamesEachField() {
    RawRecord record = record("{\"a\":{\"b\":[1,2]},\"gone\":null,\"same\":1.50}");
    RecordBytes edited =
        edit(codecs, record, JsonTrees.read("{\"a\":{\"b\":[1,3]},\"same\":1.50,\"new\":\"x\"}"));

    assertThat(KafkaTestClient.text(edited.value())).contains("\"same\":1.50");
    assertThat(codecs.diff(record, edited))
        .containsExactly(
            new FieldChange("value.a.b[1]", "2", "3"),
            new FieldChange("value.gone", "null", null),
            new FieldChange("value.new", null, "\"x\""));
  }

  @Test
  void aDiffShowsAHeaderChangeThatItsTextHides() {
    RawRecord record = record("{}");
    List<Header> headers =
        List.of(new RecordHeader("raw", new byte[] {-2}), new RecordHeader("none", null));

    assertThat(
            codecs.diff(
                record, new RecordBytes(record.bytes().key(), record.bytes().value(), headers)))
        .containsExactly(
            new FieldChange(
                "headers",
                "[{\"raw\":{\"base64\":\"/w==\"}},{\"none\":null}]",
                "[{\"raw\":{\"base64\":\"/g==\"}},{\"none\":null}]"));
  }

  @Test
  void whatTheConnectorCannotReadIsShownAndCanBeMended() {
    RawRecord broken = record("{\"amount\":1");
    DisplayedPayload shown = codecs.valueCodec().decodeForDisplay(broken);
    assertThat(shown.text()).isEqualTo("{\"amount\":1");
    assertThat(shown.problem()).contains("Cannot read the value");

    assertThat(KafkaTestClient.text(edit(codecs, broken, JsonTrees.read("{\"amount\":1}")).value()))
        .isEqualTo("{\"amount\":1}");
    assertThatThrownBy(() -> edit(codecs, broken, JsonTrees.read("\"still broken\"")))
        .isInstanceOf(DataException.class);
    assertThat(codecs.valueCodec().decodeForDisplay(record(new byte[] {-1, 0})).json())
        .isEqualTo("\"/wA=\"");
    assertThat(codecs.valueCodec().decodeForDisplay(record(new byte[0])).format())
        .isNotEqualTo("null");
  }

  @Test
  void aTombstoneStaysOneUnlessItIsGivenAValue() {
    RawRecord tombstone = record((byte[]) null);

    assertThat(edit(codecs, tombstone, JsonTrees.read("null")).value()).isNull();
    assertThat(set(tombstone, "key='43'").value()).isNull();
    assertThat(edit(codecs, tombstone, JsonTrees.read("{}")).value()).asString().isEqualTo("{}");
  }

  @Test
  void withNoConverterANumberInAKeyIsText() {
    assertThat(new RecordCodecs(Map.of(), Map.of()).keyCodec().decode(record("{}")).value())
        .isEqualTo("42");
  }

  @Test
  void aConverterThatIsNotHereAllowsALookAndAnUncheckedCorrection() {
    RecordCodecs absent =
        new RecordCodecs(Map.of("value.converter", "com.example.OwnConverter"), Map.of());

    assertThat(absent.valueCodec().decodeForDisplay(record("{}")).problem())
        .contains("com.example.OwnConverter");
    RecordBytes edited = edit(absent, record("{}"), JsonTrees.read("{\"a\":1}"));
    assertThat(absent.check(record("{}"), edited).unchecked()).contains("cannot be set up here");
  }

  @Test
  void jsonBecomesAvroAndARegistryThatIsDownStopsOnlyCorrections() {
    try (RegistryDouble registry = RegistryDouble.launch()) {
      int id = registry.register("orders-value", SCHEMA);
      Map<String, String> settings = Map.of("schema.registry.url", registry.url());
      RecordBytes avro =
          new RecordCodecs(Map.of(), settings)
              .correct(record("{\"amount\":5}"), same -> same, "orders-value")
              .orElseThrow();
      assertThat(avro.value()).isEqualTo(AvroBytes.record(id, SCHEMA, 5L));

      registry.intercept(request -> new RegistryDouble.Reply(503, "{}"));
      RecordCodecs blind = new RecordCodecs(Map.of(), settings);
      assertThat(blind.valueCodec().decodeForDisplay(record(avro.value())).problem())
          .contains("503");
      assertThatThrownBy(() -> blind.correct(record(avro.value()), same -> same, null))
          .isInstanceOf(RetriableException.class);
    }
  }
}
