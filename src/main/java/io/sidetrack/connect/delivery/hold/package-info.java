/** The open holds: their scopes, causes, clocks and events. */
@NullMarked
package io.sidetrack.connect.delivery.hold;

import org.jspecify.annotations.NullMarked;
