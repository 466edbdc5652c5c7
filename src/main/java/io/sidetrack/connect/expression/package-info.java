/**
 * Compiles and evaluates CEL expressions over a record. Verdict rules, validation rules, filters
 * and corrections all use this one language.
 */
@NullMarked
package io.sidetrack.connect.expression;

import org.jspecify.annotations.NullMarked;
