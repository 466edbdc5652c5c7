/** The {@code avro} format: reads and writes Avro as Confluent's converter does. */
@NullMarked
package io.sidetrack.connect.format.avro;

import org.jspecify.annotations.NullMarked;
