/**
 * The work on cases that does not call the sink: operators' requests, expiry, the limit on open
 * cases, and reports of late writes.
 */
@NullMarked
package io.sidetrack.connect.delivery.control;

import org.jspecify.annotations.NullMarked;
