package io.sidetrack.connect.delegate;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.delivery.port.RecordConversion;
import io.sidetrack.connect.delivery.port.RecordConversion.Operation;
import io.sidetrack.connect.delivery.port.RecordConversion.Placement;
import io.sidetrack.connect.expression.Expression;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.KafkaTestClient;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Test;

/**
 * What delivery is told about a record: whether it keeps its place, deletes, or has a new schema.
 */
class RecordKindsTest extends WithSink {
  private static final String TRUNCATE = "{\"op\":\"t\"}";

  private void readJson() {
    config.put("delegate.value.converter", ConnectorConfigs.JSON_CONVERTER);
    config.put("delegate.value.converter.schemas.enable", "false");
  }

  private RawRecord keyed(String value) {
    return raw(value)
        .withBytes(
            new RecordBytes(KafkaTestClient.bytes("k"), KafkaTestClient.bytes(value), List.of()));
  }

  private RecordConversion.Ready<SinkRecord> prepared(RawRecord raw) {
    return (RecordConversion.Ready<SinkRecord>) sink().convertAndTransform(raw);
  }

  @Test
  void byDefaultOnlyATruncateWithNoKeyKeepsItsPlace() {
    readJson();

    assertThat(prepared(raw(TRUNCATE)).inPlace()).isTrue();
    assertThat(sink().placementOf(raw(TRUNCATE))).isEqualTo(Placement.IN_PLACE);
    assertThat(
            List.of(keyed(TRUNCATE), raw("{\"op\":\"c\"}"), raw("7"), raw(null), keyed("not JSON")))
        .map(sink()::placementOf)
        .containsOnly(Placement.BY_KEY);
    assertThat(sink().placementOf(raw("not JSON"))).isEqualTo(Placement.UNKNOWN);
  }

  @Test
  void theUsersConditionSeesEveryRecordBeforeTheTransforms() {
    readJson();
    config.put("delegate.transforms", "rename");
    config.put("delegate.transforms.rename.type", "io.sidetrack.connect.transforms.Repair$Value");
    config.put("delegate.transforms.rename.rules", "set kind = 'plain'");
    inPlace = InPlaceCondition.of(Expression.compileCondition("value.kind == 'reset'"));

    assertThat(prepared(keyed("{\"kind\":\"reset\"}")).inPlace()).isTrue();
    assertThat(prepared(raw(TRUNCATE)).inPlace()).as("with no answer").isFalse();
  }

  @Test
  void tombstonesAndDebeziumsDeletesAreToldFromWrites() {
    readJson();

    assertThat(window(null, "{\"op\":\"d\"}", "{\"op\":\"u\"}"))
        .map(sink()::operationOf)
        .containsExactly(Operation.TOMBSTONE, Operation.DELETE, Operation.WRITE);
  }

  @Test
  void aSchemaIdIsNewOnlyOnceAndLookingAheadDoesNotCount() {
    sink().placementOf(raw("\0\0\0\0\1"));

    assertThat(
            Stream.of("\0\0\0\0\1a", "\0\0\0\0\2a", "\0\0\0\0\1b", "plain")
                .map(value -> prepared(raw(value)).newSchema()))
        .containsExactly(true, true, false, false);
  }
}
