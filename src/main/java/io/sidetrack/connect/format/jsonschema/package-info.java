/**
 * The {@code json-schema} format: JSON in Confluent's framing, under a registered JSON Schema.
 * {@code JsonSchemaMapper} turns a schema into a tree of {@code ValueMapping}s once, and that tree
 * then checks and converts each record.
 */
@NullMarked
package io.sidetrack.connect.format.jsonschema;

import org.jspecify.annotations.NullMarked;
