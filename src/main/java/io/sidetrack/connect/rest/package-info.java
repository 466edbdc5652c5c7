/** A client of Connect's REST API, for the CLI and the console. */
@NullMarked
package io.sidetrack.connect.rest;

import org.jspecify.annotations.NullMarked;
