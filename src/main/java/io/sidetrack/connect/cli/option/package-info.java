/**
 * The groups of options that several commands share as picocli mixins, and the converters for their
 * values.
 */
@NullMarked
package io.sidetrack.connect.cli.option;

import org.jspecify.annotations.NullMarked;
