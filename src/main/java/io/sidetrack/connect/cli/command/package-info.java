/**
 * One picocli class for each subcommand, and the base classes that they share. A new command
 * extends {@code Subcommand}, and is added to the list in {@code Main}.
 */
@NullMarked
package io.sidetrack.connect.cli.command;

import org.jspecify.annotations.NullMarked;
