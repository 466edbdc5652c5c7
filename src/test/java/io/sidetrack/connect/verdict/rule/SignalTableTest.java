package io.sidetrack.connect.verdict.rule;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.verdict.rule.ErrorSignal.Kind;
import org.junit.jupiter.api.Test;

class SignalTableTest {
  private static final Kind CODE = new Kind("code");

  private final SignalTable table = new SignalTable().addRule(BuiltInRule.CONTENTION, CODE, "40");

  @Test
  void aValueSelectsARuleOnlyWithinItsKind() {
    Throwable source = new RuntimeException();

    assertThat(table.ruleOf(ErrorSignal.ofCode(CODE, "40", source)))
        .hasValue(BuiltInRule.CONTENTION);
    assertThat(table.ruleOf(ErrorSignal.ofCode(new Kind("other"), "40", source))).isEmpty();
  }

  @Test
  void aSignalCannotSelectTwoRules() {
    assertThatThrownBy(() -> table.addRule(BuiltInRule.BAD_VALUE, CODE, "40"))
        .hasMessageContainingAll("'40'", "CONTENTION", "BAD_VALUE");
  }
}
