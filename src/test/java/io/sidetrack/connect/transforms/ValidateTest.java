package io.sidetrack.connect.transforms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.sidetrack.connect.expression.RuleViolationException;
import java.math.BigDecimal;
import java.util.Map;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ValidateTest {
  private static final Schema ORDER =
      SchemaBuilder.struct()
          .field("customerId", Schema.OPTIONAL_STRING_SCHEMA)
          .field("amount", Decimal.schema(2))
          .build();

  private final Validate<SinkRecord> validate = new Validate.Value<>();

  @BeforeEach
  void configure() {
    validate.configure(
        Map.of(
            "rules",
                "has-customer: has(value.customerId) && value.customerId != ';'; // it's a comment;\r\n positive: value.amount > 0;",
            "messages.has-customer", "An order needs a customer"));
  }

  private static SinkRecord record(Object value) {
    return new SinkRecord(
        "orders", 0, null, null, value instanceof Struct ? ORDER : null, value, 0);
  }

  @Test
  void aSinksRecordHasAPositionAndASourcesHasNone() {
    Map<String, String> rules = Map.of("rules", "first: partition == 0 && offset == 0");
    validate.configure(rules);
    Validate<SourceRecord> inSource = new Validate.Value<>();
    inSource.configure(rules);

    assertThat(violation("a")).isNull();
    assertThat(
            catchThrowableOfType(
                RuleViolationException.class,
                () -> inSource.apply(new SourceRecord(null, null, "orders", 0, null, "a"))))
        .hasMessageContaining("partition and offset are not known");
  }

  private static Struct order(String customer, String amount) {
    return new Struct(ORDER).put("customerId", customer).put("amount", new BigDecimal(amount));
  }

  private RuleViolationException violation(Object value) {
    return catchThrowableOfType(RuleViolationException.class, () -> validate.apply(record(value)));
  }

  @Test
  void passesGoodRecordsAndTombstonesUntouched() {
    for (Object value :
        new Object[] {order("c", "0.01"), Map.of("customerId", "c", "amount", 1L), null}) {
      SinkRecord record = record(value);
      assertThat(validate.apply(record)).isSameAs(record);
    }
  }

  @Test
  void theFirstBrokenRuleNamesTheError() {
    assertThat(violation(order(null, "-1.00")))
        .hasMessage("Rule 'has-customer' is broken: An order needs a customer");
    assertThat(violation(Map.of("amount", -1.0)).code()).isEqualTo("has-customer");
    assertThat(violation(order("c", "-1.00")))
        .hasMessage("Rule 'positive' is broken: expected value.amount > 0");
    assertThat(violation(Map.of("customerId", "c", "amount", -0.5)).code()).isEqualTo("positive");
  }

  @Test
  void aRuleWithNoAnswerIsBroken() {
    assertThat(violation(Map.of("customerId", "c")))
        .hasMessageContaining("'amount' is not present");
    assertThat(violation(Map.of("customerId", "c", "amount", "12")).code()).isEqualTo("positive");
  }

  @Test
  void keysAreCheckedOnTombstonesToo() {
    Validate<SinkRecord> keys = new Validate.Key<>();
    keys.configure(Map.of("rules", "keyed: key != null"));
    assertThatThrownBy(() -> keys.apply(record(null))).isInstanceOf(RuleViolationException.class);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          a: true; b: value.amount > > 0 | rule 'b', line 1, column 16
          value.amount > 0               | write a rule as name: condition
          a: true; a: false              | two rules are named a
          ;                              | at least one rule
          """)
  void connectsValidationRefusesBadRules(String rules, String complaint) {
    assertThat(validate.config().validate(Map.of("rules", rules)).get(0).errorMessages())
        .singleElement()
        .asString()
        .contains(complaint);
  }

  @Test
  void aMessageNeedsItsRule() {
    assertThatThrownBy(() -> validate.configure(Map.of("rules", "a: true", "messages.b", "x")))
        .hasMessageContaining("messages.b names no rule");
  }
}
