/**
 * The web console: a static page, and the JSON routes that the page calls. This package does
 * paging, caching and access control; every decision about a case is made in {@code triage}.
 *
 * <p>The components of the request and response records are the JSON fields that the page uses, so
 * renaming one changes the API.
 */
@NullMarked
package io.sidetrack.connect.console;

import org.jspecify.annotations.NullMarked;
