package io.sidetrack.connect.verdict.classifier;

import static io.sidetrack.connect.verdict.classifier.Errors.classify;
import static io.sidetrack.connect.verdict.classifier.Errors.put;
import static io.sidetrack.connect.verdict.classifier.Errors.sql;
import static io.sidetrack.connect.verdict.classifier.Errors.wrapped;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.expression.Expression;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.ClassifiedError.Trait;
import io.sidetrack.connect.verdict.ErrorContext;
import io.sidetrack.connect.verdict.Stage;
import io.sidetrack.connect.verdict.Verdict;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UserRuleTest {
  private static UserRule rule(String when, Verdict verdict) {
    return new UserRule("mine", Expression.compileCondition(when), verdict);
  }

  private static ErrorClassifier with(UserRule... rules) {
    return new ErrorClassifier(List.of(rules), Errors.NO_SECRETS, true);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "error.code == '23514'",
        "error.class.endsWith('ConnectException')",
        "'SQLException' in error.classes",
        "error.message.contains('Refused') && error.message.contains('sink failed')",
        "error.root_cause.contains('Refused') && error.summary.contains('constraint')",
        "error.stage == 'TASK_PUT' && error.component == 'com.example.Part'",
        "topic == 'orders' && key == 'k' && value.amount < 0"
      })
  void aRuleSeesTheErrorAndTheRecord(String when) {
    ClassifiedError classifiedError =
        with(rule(when, Verdict.DROP)).classify(wrapped(sql("23514")), put(Map.of("amount", -1)));

    assertThat(classifiedError.verdict()).isEqualTo(Verdict.DROP);
    assertThat(classifiedError.advice()).isEqualTo("The rule sidetrack.rules.mine says drop.");
  }

  @Test
  void theFirstRuleThatHoldsWinsAndOneWithNoAnswerIsPassedOver() {
    ErrorClassifier classifier =
        with(
            rule("false", Verdict.DROP),
            rule("value.missing == 1", Verdict.DROP),
            rule("true", Verdict.FAIL),
            rule("true", Verdict.DROP));

    assertThat(classifier.classify(sql("23514"), put(Map.of())).verdict()).isEqualTo(Verdict.FAIL);
  }

  @Test
  void aBatchIsNotMistakenForATombstone() {
    ErrorClassifier classifier = with(rule("value == null", Verdict.DROP));

    assertThat(classifier.classify(sql("23514"), put(null, null)).verdict())
        .isEqualTo(Verdict.DEAD_LETTER);
    assertThat(classifier.classify(sql("23514"), put((Object) null)).verdict())
        .isEqualTo(Verdict.DROP);
  }

  @Test
  void aRuleSettlesAnUnknownErrorAndKeepsWhatItAgreesWith() {
    assertThat(with(rule("true", Verdict.RETRY)).classify(sql("P0001"), put()).trait())
        .isEqualTo(Trait.NONE);
    assertThat(with(rule("true", Verdict.RETRY)).classify(sql("08006"), put()).trait())
        .isEqualTo(Trait.NONE);
    ClassifiedError agreed = with(rule("true", Verdict.HOLD)).classify(sql("08001"), put());
    assertThat(agreed.trait()).isEqualTo(Trait.WHOLE_SINK);
    assertThat(agreed.advice()).contains("says hold", "target is running");
  }

  @Test
  void aRuleSeesTheOriginalPositionOfARecordThatFailedAlone() {
    SinkRecord moved =
        new SinkRecord("table", 9, null, null, null, "v", 99, null, null, null, "orders", 2, 5);
    ErrorContext alone = new ErrorContext(Stage.TASK_PUT, "", "orders", List.of(moved));
    ErrorContext batch = new ErrorContext(Stage.TASK_PUT, "", "orders", List.of(moved, moved));
    ErrorClassifier equal = with(rule("partition == 2 && offset == 5", Verdict.DROP));
    ErrorClassifier other = with(rule("offset != 7", Verdict.DROP));

    assertThat(equal.classify(sql("P0001"), alone).verdict()).isEqualTo(Verdict.DROP);
    assertThat(equal.classify(sql("P0001"), batch).verdict()).isEqualTo(Verdict.RETRY);
    assertThat(other.classify(sql("P0001"), batch).verdict()).isEqualTo(Verdict.RETRY);
  }

  @Test
  void aRulesVerdictIsNeverAGuess() {
    ClassifiedError held = with(rule("true", Verdict.HOLD)).classify(sql("42703"), put());
    ClassifiedError dead =
        with(rule("true", Verdict.DEAD_LETTER)).classify(new Errors.HttpException(400), put());

    assertThat(held.ambiguity()).isEqualTo(Ambiguity.NONE);
    assertThat(held.trait()).isEqualTo(Trait.NONE);
    assertThat(dead.ambiguity()).isEqualTo(Ambiguity.NONE);
  }

  @Test
  void theSuggestedRuleCatchesNoOutage() {
    ClassifiedError unknown = classify(new SQLException("No state"));
    String when = unknown.advice().split("\"", -1)[1];

    assertThat(when).isEqualTo("error.fingerprint == '" + unknown.failure().fingerprint() + "'");
    assertThat(with(rule(when, Verdict.DEAD_LETTER)).classify(sql("08001"), put()).verdict())
        .isEqualTo(Verdict.HOLD);
  }

  @Test
  void theRuleThatAnUnknownErrorSuggestsMatchesIt() {
    for (Throwable error : List.of(wrapped(sql("P0001")), wrapped(new IllegalStateException()))) {
      ErrorClassifier classifier =
          with(rule(classify(error).advice().split("\"", -1)[1], Verdict.DEAD_LETTER));

      assertThat(classifier.classify(error, put()).verdict()).isEqualTo(Verdict.DEAD_LETTER);
      assertThat(classifier.classify(sql("P0002"), put()).verdict()).isEqualTo(Verdict.RETRY);
    }
  }
}
