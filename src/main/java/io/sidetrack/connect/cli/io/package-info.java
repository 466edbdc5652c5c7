/**
 * The process's dealings with its user: input files, questions and progress on a terminal, the
 * escaping of untrusted text, and exit codes.
 */
@NullMarked
package io.sidetrack.connect.cli.io;

import org.jspecify.annotations.NullMarked;
