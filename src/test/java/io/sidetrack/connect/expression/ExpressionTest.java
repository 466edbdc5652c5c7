package io.sidetrack.connect.expression;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Timestamp;
import org.apache.kafka.connect.errors.RetriableException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ExpressionTest {
  private static final Schema ORDER =
      SchemaBuilder.struct()
          .field("id", Schema.INT32_SCHEMA)
          .field("amount", Decimal.schema(2))
          .field("rate", Schema.FLOAT32_SCHEMA)
          .field("note", Schema.OPTIONAL_STRING_SCHEMA)
          .field("at", Timestamp.SCHEMA)
          .field("raw", Schema.BYTES_SCHEMA)
          .field("lines", SchemaBuilder.array(Schema.INT16_SCHEMA).build())
          .build();
  private static final Struct STRUCT =
      new Struct(ORDER)
          .put("id", 7)
          .put("amount", new BigDecimal("19.90"))
          .put("rate", 0.1f)
          .put("at", new Date(1000))
          .put("raw", new byte[] {'a'})
          .put("lines", List.of((short) 1, (short) 2));
  private static final Map<String, Object> MAP =
      Map.of(
          "id",
          7L,
          "amount",
          19.9,
          "rate",
          0.1,
          "at",
          new Date(1000),
          "raw",
          new byte[] {'a'},
          "lines",
          List.of(1L, 2L));

  @ParameterizedTest
  @ValueSource(
      strings = {
        "value.id == 7 && value.id < 7.5 && value['id'] == 7",
        "value.amount > 0 && 0 < value.amount && value.amount <= 19.9 && value.amount != 19.91",
        "value.amount == 19.9 && 19.9 == value.amount && value.amount == decimal('19.900')",
        "value.amount in [1, 19.9] && [value.amount] == [19.9] && {'a': value.amount} == {'a': 19.9}",
        "value.amount * 3 == 59.7 && value.amount + 0.2 == 20.1 && value.amount / 2 == 9.95",
        "-value.amount == -19.9 && abs(-value.amount) == 19.9 && math.abs(-value.amount) == 19.9",
        "round(value.amount / 3, 2) == 6.63 && round(2.665, 2) == 2.67",
        "round(2.665, 2, 'half_even') == 2.66",
        "value.rate == 0.1 && 0.1 + 0.2 == 0.3 && value.id * 1.5 == 10.5",
        "int(value.amount) == 19 && double(value.amount) == 19.9 && string(decimal('1.50')) == '1.50'",
        "!has(value.note) && value.note == null && null == value.note && !('note' in value)",
        "!has(value.customer.id) && has(value.id) && value.id != null && 'id' in value",
        "value.at == timestamp('1970-01-01T00:00:01Z') && value.at < now()",
        "value.raw == b'a' && value.lines.all(n, n > 0) && size(value.lines) == 2",
        "' A '.trim().lowerAscii() == 'a' && 'abc'.matches('b')",
        "key == null && size(headers) == 0 && !has(error.code)"
      })
  void holdsForStructsAndMapsAlike(String source) {
    Expression expression = Expression.compileCondition(source);
    assertThat(expression.test(RecordVariables.EMPTY.withValue(() -> STRUCT)))
        .as("Struct")
        .isTrue();
    assertThat(expression.test(RecordVariables.EMPTY.withValue(() -> MAP))).as("Map").isTrue();
  }

  @Test
  void readsRecordsAndErrors() {
    SinkRecord record = new SinkRecord("orders", 0, null, "k", null, null, 0);
    record.headers().addString("team", "old").addInt("tries", 3);
    record.headers().addBytes("team", "pay".getBytes(StandardCharsets.UTF_8));
    RecordVariables variables =
        RecordVariables.of(record).withError(Map.of("class", "X", "classes", List.of("X", "Y")));
    String source =
        "topic == 'orders' && key == 'k' && value == null && headers.team == 'pay'"
            + " && headers['tries'] == '3' && error.class == 'X' && 'Y' in error.classes";
    assertThat(Expression.compileCondition(source).test(variables)).isTrue();
  }

  @Test
  void aMacroMayStillCallItsVariableOffset() {
    assertThat(
            Expression.compileCondition("['a'].all(offset, offset == 'a')")
                .test(RecordVariables.EMPTY))
        .isTrue();
  }

  @Test
  void givesPlainJavaValues() {
    RecordVariables variables = RecordVariables.EMPTY.withValue(() -> STRUCT);
    assertThat(Expression.compile("-value.amount").evaluate(variables))
        .isEqualTo(new BigDecimal("-19.90"));
    assertThat(Expression.compile("value").evaluate(variables)).isSameAs(STRUCT);
    assertThat(Expression.compile("value.note").evaluate(variables)).isNull();
    assertThat(Expression.compile("{'a': [value.at, 1u]}").evaluate(variables))
        .isEqualTo(Map.of("a", List.of(new Date(1000), 1L)));
  }

  @Test
  void decodesOnlyWhatIsReadAndOnlyOnce() {
    Map<String, Integer> reads = new HashMap<>();
    RecordVariables variables =
        RecordVariables.EMPTY
            .withKey(() -> reads.merge("key", 1, Integer::sum))
            .withValue(() -> reads.merge("value", 1, Integer::sum));
    assertThat(Expression.compileCondition("key == 1 && key < 2").test(variables)).isTrue();
    assertThat(reads).isEqualTo(Map.of("key", 1));
  }

  @Test
  void anOutageWhileDecodingIsNotAFaultOfTheExpression() {
    RetriableException outage = new RetriableException("registry down");
    RecordVariables variables =
        RecordVariables.EMPTY.withValue(
            () -> {
              throw outage;
            });
    assertThatThrownBy(() -> Expression.compileCondition("value.id > 0").test(variables))
        .isSameAs(outage);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "value.typo > 0",
        "value.id",
        "value.amount / 0 > 1",
        "decimal('1e999999999') + 1 > 0",
        "round(1, 999999999) > 0",
        "value.note > 1"
      })
  void failsClearly(String source) {
    assertThatThrownBy(
            () ->
                Expression.compileCondition(source)
                    .test(RecordVariables.EMPTY.withValue(() -> STRUCT)))
        .isInstanceOf(ExpressionException.class);
  }

  @Test
  void compileErrorsGiveTheirPositionOnOneLine() {
    assertThatThrownBy(() -> Expression.compile("1 + valu.id"))
        .hasMessageStartingWith("line 1, column 5: There is no variable 'valu'. Try: 1 + value.id")
        .hasMessageNotContaining("\n");
    assertThatThrownBy(() -> ConditionSettings.VALIDATOR.ensureValid("when", "value.id >"))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining("column 11");
    assertThatThrownBy(() -> Expression.compileCondition("1 + 1")).hasMessageContaining("bool");
  }
}
