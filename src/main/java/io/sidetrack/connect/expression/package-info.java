/** CEL over records: the one language of rules, validation, selection and correction. */
@NullMarked
package io.sidetrack.connect.expression;

import org.jspecify.annotations.NullMarked;
