/** The records of the events topic, which is a connector's audit trail. */
@NullMarked
package io.sidetrack.connect.letter.event;

import org.jspecify.annotations.NullMarked;
