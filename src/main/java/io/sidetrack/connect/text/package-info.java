/** Formats text for people: quoting that makes it safe in a log line or a shell, and lists. */
@NullMarked
package io.sidetrack.connect.text;

import org.jspecify.annotations.NullMarked;
