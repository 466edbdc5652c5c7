/**
 * The machinery of the notify connector. It groups Sidetrack's events into digests, and sends them
 * by webhook and e-mail until they are accepted. Start with {@link
 * io.sidetrack.connect.notify.Notifier}.
 */
@NullMarked
package io.sidetrack.connect.notify;

import org.jspecify.annotations.NullMarked;
