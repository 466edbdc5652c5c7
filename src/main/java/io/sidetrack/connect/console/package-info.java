/**
 * The web console: a static page, and the JSON routes that it calls. It pages, caches and guards;
 * every decision about a case is {@code triage}'s.
 */
@NullMarked
package io.sidetrack.connect.console;

import org.jspecify.annotations.NullMarked;
