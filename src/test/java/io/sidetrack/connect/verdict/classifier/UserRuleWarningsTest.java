package io.sidetrack.connect.verdict.classifier;

import static io.sidetrack.connect.verdict.classifier.Errors.put;
import static io.sidetrack.connect.verdict.classifier.Errors.sql;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.expression.Expression;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.verdict.ErrorContext;
import io.sidetrack.connect.verdict.Stage;
import io.sidetrack.connect.verdict.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A rule that cannot work says so. */
class UserRuleWarningsTest {
  private static final String VALUE = "ada@example.com";
  private static final ErrorContext ALONE = put(Map.of("amount", 1, "email", VALUE));

  private final List<String> logged = new ArrayList<>();
  private long nanos;

  private static UserRule rule(String name, String when) {
    return new UserRule(name, Expression.compileCondition(when), Verdict.DROP);
  }

  private ErrorClassifier judge(UserRule... rules) {
    return new ErrorClassifier(
        List.of(rules), Errors.NO_SECRETS, true, new UserRuleWarnings(logged::add, () -> nanos));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "error.cod == 'x'",
        "error['cod'] == 'x'",
        "has(error.cod)",
        "error.cod == null",
        "'cod' in error",
        "['a'].exists(a, a == error.cod)",
        "error.cod.exists(error, error.kind == 1)",
        "error.Code == 'x'"
      })
  void aMisspeltFieldOfTheErrorIsFoundWithoutARecord(String when) {
    assertThat(rule("mine", when).warnings())
        .singleElement()
        .asString()
        .contains("sidetrack.rules.mine", "line 1, column ", "Did you mean error.code?");
  }

  @Test
  void aFieldThatIsNearNoneGetsTheList() {
    assertThat(rule("mine", "error.sqlstate == 'x'").warnings())
        .singleElement()
        .asString()
        .contains("Its fields are class, classes, code,");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "error.code == 'x' && 'X' in error.classes && has(error.root_cause)",
        "value.error.cod == 'error.cod'",
        "error[value.field] == 'x' && size(error) > 0",
        "value.errors.exists(error, error.kind == 1)"
      })
  void aSoundRuleGetsNoWarning(String when) {
    assertThat(rule("mine", when).warnings()).isEmpty();
  }

  @Test
  void aRuleWithNoAnswerIsNamedOnceInEachInterval() {
    ErrorClassifier classifier =
        judge(rule("one", "value.amout < 0"), rule("two", "value['emial'] == ''"));

    classifier.classify(sql("P0001"), ALONE);
    nanos += UserRuleWarnings.INTERVAL.toNanos() - 1;
    classifier.classify(sql("P0001"), ALONE);
    assertThat(logged).hasSize(2);
    assertThat(logged.get(0)).contains("sidetrack.rules.one", "orders-0@0", "no field 'amout'");
    assertThat(logged.get(1)).contains("sidetrack.rules.two", "no field 'emial'");

    nanos++;
    classifier.classify(sql("P0001"), ALONE);
    assertThat(logged).hasSize(4);
  }

  @ParameterizedTest
  @ValueSource(strings = {"value[value.email] == 1", "int(value.email) == 1"})
  void theWarningQuotesNoValue(String when) {
    judge(rule("mine", when)).classify(sql("P0001"), ALONE);

    assertThat(logged).singleElement().asString().doesNotContain(VALUE);
  }

  @Test
  void thereIsNoWarningWhereThereIsNoRecordToRead() {
    ErrorClassifier classifier = judge(rule("mine", "value.amount < 0"));
    RecordAddress origin = new RecordAddress("orders", 0, 0);

    classifier.classify(sql("P0001"), put("a", "b"));
    classifier.classify(
        sql("P0001"), new ErrorContext(Stage.VALUE_CONVERTER, "", "orders", List.of(), origin));

    assertThat(logged).isEmpty();
  }
}
