/** Gathers events into digests, and sends them by webhook and e-mail until they are accepted. */
@NullMarked
package io.sidetrack.connect.notify;

import org.jspecify.annotations.NullMarked;
