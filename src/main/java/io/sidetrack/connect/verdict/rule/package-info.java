/**
 * The built-in verdict rules in order of precedence, and the signals that select a rule. Nothing
 * here knows a particular target.
 */
@NullMarked
package io.sidetrack.connect.verdict.rule;

import org.jspecify.annotations.NullMarked;
