/**
 * One {@link io.sidetrack.connect.verdict.reader.ErrorReader} for each kind of target. A reader
 * holds all that Sidetrack knows about that target's exceptions.
 */
@NullMarked
package io.sidetrack.connect.verdict.reader;

import org.jspecify.annotations.NullMarked;
