/** Text for people: safe in a log line or a shell, and short. */
@NullMarked
package io.sidetrack.connect.text;

import org.jspecify.annotations.NullMarked;
