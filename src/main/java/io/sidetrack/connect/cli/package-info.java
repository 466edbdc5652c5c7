/**
 * The entry point of the {@code sidetrack} command. Each subcommand is a class in {@code
 * cli.command}. The commands parse options, ask for confirmation and print; every decision about a
 * case is made in {@code triage}.
 */
@NullMarked
package io.sidetrack.connect.cli;

import org.jspecify.annotations.NullMarked;
