package io.sidetrack.connect.verdict.rule;

import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;

/**
 * An outage that a target reports with the same code as bad data. The error is held, but it keeps
 * the code, summary and fingerprint that its {@link BuiltInRule} gives it.
 *
 * @param name identifies the outage in the debug log
 */
public record DisguisedOutage(String name, Ambiguity ambiguity, String advice) {
  public ErrorHandling handling() {
    return ErrorHandling.hold(ambiguity, advice);
  }
}
