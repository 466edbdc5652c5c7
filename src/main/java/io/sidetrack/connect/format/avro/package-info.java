/**
 * The {@code avro} format: reads and writes Avro as Confluent's converter does, and caches the
 * schemas that it fetches from the registry.
 */
@NullMarked
package io.sidetrack.connect.format.avro;

import org.jspecify.annotations.NullMarked;
