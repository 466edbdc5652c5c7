package io.sidetrack.connect.expression;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A mistyped condition is answered with what to type. */
class ConditionHintsTest {
  private static final RecordVariables RECORD =
      RecordVariables.EMPTY
          .withKey(() -> "17")
          .withValue(
              () -> Map.of("amount", 5, "paid", true, "to", Map.of("id", 3), "tags", List.of("a")))
          .withError(Map.of("code", "23514"));

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '~',
      textBlock =
          """
          value.customer = 'x'                ; value.customer == 'x'
          value.a == 1 and value.b == 2       ; value.a == 1 && value.b == 2
          customer == 'x'                     ; value.customer == 'x'
          customer = 'a = b and c' OR id <> 2 ; value.customer == 'a = b and c' || value.id != 2
          value.customer == cust-17           ; value.customer == 'cust-17'
          value.customer === ‘x’              ; value.customer == 'x'
          vaule.a => 1 & header['a'] !== 'b'  ; value.a >= 1 && headers['a'] != 'b'
          value.a IS NOT NULL                 ; value.a != null
          value.a is None or value.b == True  ; value.a == null || value.b == true
          not has(value.a)                    ; !has(value.a)
          value.a IN ('x', 'y')               ; value.a in ['x', 'y']
          value.a LIKE '%x$1%'                ; value.a.contains('x$1')
          value.or = 1 && to.id == 2          ; value.or == 1 && value.to.id == 2
          """)
  void proposesWhatWasMeant(String typed, String meant) {
    assertThatThrownBy(() -> Expression.compileCondition(typed))
        .hasMessageStartingWith("line 1, column ")
        .hasMessageEndingWith(" Try: " + meant);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '~',
      textBlock =
          """
          and              ; Write && for 'and'. For example:
          not value.a == 1 ; Write !(...) for 'not'. For example:
          value.a <        ; The expression ends too early.
          (value.a < 1     ; The expression ends too early.
          value.a == 'x    ; A quote is not closed.
          value.a > > 1    ; '>' does not belong here.
          len(value.a) > 1 ; There is no function or variable 'len'.
          topic == 17      ; == does not take (string, int). Put text in quotes
          """)
  void explainsInPlainWordsWhatItCannotCorrect(String typed, String explanation) {
    assertThatThrownBy(() -> Expression.compileCondition(typed))
        .hasMessageContaining(explanation)
        .hasMessageNotContaining("Try:");
  }

  @Test
  void aHugeExpressionIsNotRepeated() {
    assertThatThrownBy(() -> Expression.compileCondition("key = '" + "x".repeat(50_000) + "'"))
        .message()
        .hasSizeLessThan(200);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '~',
      textBlock =
          """
          key == 17                  ; key is text in these records, but 17 is a number. Try: key == '17'
          17 != key                  ; Try: '17' != key
          key > 9                    ; Try: decimal(key) > 9
          key in [17, 18]            ; Try: key == '17'
          true && error.code == 23514 ; Try: error.code == '23514'
          value['amount'] == '5'     ; Try: value['amount'] == 5
          value.amount == 'five'     ; but 'five' is text.
          value.paid == 'true'       ; Try: value.paid == true
          value.to == 3              ; Try: value.to.id == 3
          value.tags == 'a'          ; Try: 'a' in value.tags
          """)
  void noticesAComparisonOfDifferentTypes(String typed, String hint) {
    assertThat(hintsFor(typed, RECORD)).singleElement().asString().endsWith(hint);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "key == '18'",
        "value.amount == 5.5",
        "value.missing == 1",
        "value.amount == null",
        "key in [17, '17']",
        "[17].exists(key, key == 17)"
      })
  void saysNothingAboutASoundComparison(String typed) {
    assertThat(hintsFor(typed, RECORD)).isEmpty();
  }

  @Test
  void saysNothingIfAnyRecordHasTheType() {
    assertThat(hintsFor("key == 17", RECORD, RECORD.withKey(() -> 18), RECORD)).isEmpty();
  }

  private static List<String> hintsFor(String condition, RecordVariables... records) {
    TypeMismatchFinder finder = new TypeMismatchFinder(Expression.compileCondition(condition));
    List.of(records).forEach(finder::observe);
    return finder.hints();
  }
}
