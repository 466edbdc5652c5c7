/**
 * Reads dead letters whichever tool wrote them: Sidetrack, Kafka Connect, Kafka Streams or Spring
 * Kafka. A dead letter that Sidetrack did not write is called foreign.
 */
@NullMarked
package io.sidetrack.connect.letter.foreign;

import org.jspecify.annotations.NullMarked;
