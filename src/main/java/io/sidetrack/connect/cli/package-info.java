/** The {@code sidetrack} command: options, questions and printing, over {@code triage}. */
@NullMarked
package io.sidetrack.connect.cli;

import org.jspecify.annotations.NullMarked;
