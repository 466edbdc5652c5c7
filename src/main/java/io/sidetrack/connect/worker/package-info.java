/** The work-arounds for the quirks of the Connect worker, with the versions that need them. */
@NullMarked
package io.sidetrack.connect.worker;

import org.jspecify.annotations.NullMarked;
