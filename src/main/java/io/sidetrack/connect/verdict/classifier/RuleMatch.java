package io.sidetrack.connect.verdict.classifier;

import io.sidetrack.connect.verdict.rule.ErrorHandling;
import java.util.function.Supplier;

/**
 * What the built-in rules make of an error.
 *
 * @param reason which rule gave the verdict and why, for the debug log. It holds no record's value.
 *     The text is built on demand, because every record of a flood is classified.
 * @param decisiveCause the exception in the chain that the code and the summary describe
 * @param summary text in which no part comes from a record
 */
record RuleMatch(
    ErrorHandling handling,
    Supplier<String> reason,
    String code,
    Throwable decisiveCause,
    String summary) {}
