package io.sidetrack.connect.format.chain;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.format.DecodedData;
import io.sidetrack.connect.format.SchemaId;
import io.sidetrack.connect.format.WithRegistry;
import io.sidetrack.connect.transforms.RepairRules;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Test;

class RecordCodecTest extends WithRegistry {
  private final Headers headers = new RecordHeaders();

  private byte[] repair(RecordCodec codec, byte[] bytes, String assignment) {
    DecodedData decoded = codec.decode(TOPIC, headers, bytes);
    SinkRecord record =
        new SinkRecord(TOPIC, 0, null, null, decoded.data().schema(), decoded.value(), 0);
    SinkRecord repaired = RepairRules.parseAssignments("--set", List.of(assignment)).apply(record);
    return codec.encode(
        TOPIC, headers, decoded, new SchemaAndValue(repaired.valueSchema(), repaired.value()));
  }

  @Test
  void avroKeepsItsIdAndNothingIsRegistered() {
    byte[] order = order();
    registry.register("orders-value", json("'string'"));
    RecordCodec codec = RecordCodec.of(settings(), false);
    DecodedData repaired =
        codec.decode(TOPIC, headers, repair(codec, order, "amount=-value.amount"));
    assertThat(repaired.schemaId()).isEqualTo(new SchemaId(1, null));
    assertThat(((Struct) repaired.value()).get("amount")).isEqualTo(new BigDecimal("-12.50"));
    assertThatThrownBy(() -> repair(codec, order, "colour='red'"))
        .hasMessage("colour: is not a field of the schema");
    assertThat(registry.requests()).allMatch(request -> request.method().equals("GET"));
  }

  @Test
  void plainJsonChangesOnlyWhereItIsCorrected() {
    byte[] text = bytes("{'z':1.10,'amount':-12.50,'big':0.12345678901234567890123}");
    assertThat(repair(RecordCodec.of(Map.of(), false), text, "amount=abs(value.amount)"))
        .isEqualTo(bytes("{'z':1.10,'amount':12.50,'big':0.12345678901234567890123}"));
  }

  @Test
  void anEnvelopeStaysOne() {
    RecordCodec codec =
        RecordCodec.forConverter("org.apache.kafka.connect.json.JsonConverter", Map.of(), false);
    String schema =
        "{'schema':{'type':'struct','fields':[{'type':'int32','optional':false,'field':'n'}],'optional':false},";
    assertThat(repair(codec, bytes(schema + "'payload':{'n':1}}"), "n=2"))
        .isEqualTo(bytes(schema + "'payload':{'n':2}}"));
    assertThat(repair(codec, bytes("{'schema':null,'payload':{'n':1}}"), "n=2"))
        .isEqualTo(bytes("{'schema':null,'payload':{'n':2}}"));
  }

  @Test
  void jsonThatMissesItsSchemaCanBeCorrectedButOnlyIntoIt() {
    order();
    RecordCodec codec =
        RecordCodec.of(settings("formats=avro,json", "json.schema.subject=orders-value"), false);
    byte[] bad = bytes("{'id':'7','amount':1}");
    assertThat(repair(codec, bad, "id=int(value.id)")).isEqualTo(bytes("{'id':7,'amount':1}"));
    assertThatThrownBy(() -> repair(codec, bad, "amount=2"))
        .hasMessageContaining("id: expected a whole number");
  }

  @Test
  void turnsJsonIntoAvro() {
    byte[] order = order();
    RecordCodec codec = RecordCodec.of(settings(), false);
    SchemaAndValue data = codec.decode(TOPIC, headers, bytes("{'id':7,'amount':12.5}")).data();
    headers.add("__value_schema_id", new byte[] {0, 0, 0, 0, 9});
    assertThat(codec.encodeAsAvro("orders-value", headers, data)).isEqualTo(order);
    assertThat(headers).isEmpty();
  }

  @Test
  void anEditIsCheckedAgainstTheRecordsSchema() {
    RecordCodec codec =
        RecordCodec.forConverter("io.confluent.connect.avro.AvroConverter", settings(), false);
    DecodedData decoded = codec.decode(TOPIC, headers, order());
    String shown = RecordCodec.toJson(decoded.data());
    assertThat(shown).startsWith(json("{'id':7,'amount':12.50,"));
    assertThatThrownBy(() -> codec.fromJson(decoded, shown.replace("12.50", "12.505")))
        .isInstanceOf(DataException.class)
        .hasMessage("amount: has more than 2 decimal places");
  }
}
