/** Turns bytes into Connect data and back: Avro, JSON and the schema registry client. */
@NullMarked
package io.sidetrack.connect.format;

import org.jspecify.annotations.NullMarked;
