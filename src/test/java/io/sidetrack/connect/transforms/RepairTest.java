package io.sidetrack.connect.transforms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.expression.RuleViolationException;
import io.sidetrack.connect.format.chain.RecordCodec;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.connect.data.ConnectSchema;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RepairTest {
  private static final Schema LINE = SchemaBuilder.struct().field("n", Schema.INT32_SCHEMA).build();
  private static final Schema ORDER =
      SchemaBuilder.struct()
          .name("Order")
          .version(3)
          .field("amount", Decimal.schema(2))
          .field("lines", SchemaBuilder.array(LINE).build())
          .field("note", Schema.OPTIONAL_STRING_SCHEMA)
          .build();

  private final SinkRecord struct =
      record(
          ORDER,
          new Struct(ORDER)
              .put("amount", new BigDecimal("-19.99"))
              .put("lines", List.of(new Struct(LINE).put("n", 1))));
  private final SinkRecord map = record(null, schemalessOrder());

  private static Map<String, Object> schemalessOrder() {
    Map<String, Object> order =
        new TreeMap<>(Map.of("amount", -19.99, "lines", List.of(Map.of("n", 1L))));
    order.put("note", null);
    return order;
  }

  private static SinkRecord record(Schema schema, Object value) {
    return new SinkRecord("orders", 0, Schema.STRING_SCHEMA, "k", schema, value, 0);
  }

  private static SinkRecord repair(String rules, SinkRecord record) {
    Repair<SinkRecord> repair = new Repair.Value<>();
    repair.configure(Map.of("rules", rules));
    return repair.apply(record);
  }

  private static String show(SinkRecord record) {
    return RecordCodec.toJson(new SchemaAndValue(record.valueSchema(), record.value()))
        .replace("\"", "");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          set amount = -value.amount * 3 if value.amount < 0 | {amount:59.97,lines:[{n:1}],note:null}
          set value.amount = round(value.amount / 3, 2)      | {amount:-6.66,lines:[{n:1}],note:null}
          default note = 'a; if b = c'; default amount = 0   | {amount:-19.99,lines:[{n:1}],note:a; if b = c}
          set lines[0].n = 2; remove note; remove nothing.x  | {amount:-19.99,lines:[{n:2}]}
          set lines = value.lines + [{'n': 5}]; remove lines[0] | {amount:-19.99,lines:[{n:5}],note:null}
          rename amount to money.net; rename absent to note  | {lines:[{n:1}],note:null,money:{net:-19.99}}
          set ['a b'] = key; rename ['a b'] to note          | {amount:-19.99,lines:[{n:1}],note:k}
          set ids = value.lines.map(l, l.n); REMOVE lines    | {amount:-19.99,note:null,ids:[1]}
          set at = timestamp('2030-01-01T00:00:00Z'); remove lines | {amount:-19.99,note:null,at:2030-01-01T00:00:00Z}
          set o = {'a': 1}; set o.b = value.amount == -19.99; remove lines | {amount:-19.99,note:null,o:{a:1,b:true}}
          set value = value.lines[0]                         | {n:1}
          """)
  void repairsStructsAndMapsAlike(String rules, String expected) {
    String before = show(struct);
    SinkRecord repaired = repair(rules, struct);
    assertThat(show(repaired)).isEqualTo(expected);
    ConnectSchema.validateValue(repaired.valueSchema(), repaired.value());
    assertThat(show(repair(rules, map))).isEqualTo(expected);
    assertThat(List.of(show(struct), show(map))).as("the input").containsOnly(before);
  }

  @Test
  void keepsTheSchemaUnlessFieldsComeOrGo() {
    assertThat(repair("set amount = 1", struct).valueSchema()).isSameAs(ORDER);
    Schema changed =
        repair("set fee as decimal(4) = 0.1; set amount as string = string(value.amount)", struct)
            .valueSchema();
    assertThat(changed.field("fee").schema()).isEqualTo(Decimal.builder(4).optional().build());
    assertThat(changed.field("amount").schema()).isEqualTo(Schema.OPTIONAL_STRING_SCHEMA);
    assertThat(changed.name() + changed.version()).isEqualTo("Order3");
  }

  @Test
  void schemalessResultsAreTypesThatSinksTake() {
    assertThat(
            repair("set value = [value.amount * 100, decimal(2) * 3, timestamp(0)]", map).value())
        .isEqualTo(List.of(-1999.0, 6L, "1970-01-01T00:00:00Z"));
  }

  @Test
  void leavesAloneWhatNoRuleTouches() {
    assertThat(repair("set amount = 1 if false; default amount = 2; remove x", struct))
        .isSameAs(struct);
    SinkRecord tombstone = record(null, null);
    assertThat(repair("default note = 'x'", tombstone)).isSameAs(tombstone);
  }

  @Test
  void repairsKeys() {
    Repair<SinkRecord> repair = new Repair.Key<>();
    repair.configure(Map.of("rules", "set key = key.upperAscii()"));
    assertThat(repair.apply(struct).key()).isEqualTo("K");
    repair.configure(Map.of("rules", "default id = value.lines[0].n"));
    assertThat(repair.apply(new SinkRecord("orders", 0, null, null, null, map.value(), 0)).key())
        .isEqualTo(Map.of("id", 1L));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          set amount = value.amount / 3 | has more than 2 decimal places
          set amount = null             | must not be null
          set lines[0].n = 3000000000   | out of range for int32
          set lines[1].n = 1            | there is no item [1]
          set lines[0].extra = 1        | extra: is not a field of the schema
          set amount.cents = 1          | is not an object
          set note = value.typo         | 'typo' is not present
          rename amount to lines        | both fields have a value
          """)
  void neverChangesAValueToMakeItFit(String rule, String complaint) {
    assertThatThrownBy(() -> repair(rule, struct))
        .isInstanceOf(RuleViolationException.class)
        .hasMessageContaining(rule)
        .hasMessageContaining(complaint);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          fix amount               | starts with set, default, rename or remove
          set amount               | write PATH = EXPRESSION
          set a = 1 set b = 2      | separate rules with semicolons
          set a..b = 1             | is not a path
          set a as money = 1       | decimal(SCALE)
          set a = 1 +              | line 1, column 4
          remove a if 1            | must give a bool
          remove value             | name a field
          """)
  void connectsValidationRefusesBadRules(String rules, String complaint) {
    assertThat(Repair.CONFIG_DEF.validate(Map.of("rules", rules)).get(0).errorMessages())
        .singleElement()
        .asString()
        .contains(complaint);
  }
}
