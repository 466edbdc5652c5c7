/**
 * The {@code json} format: schemaless JSON, JSON in the envelope of Kafka's JsonConverter, and
 * plain JSON that is coerced to an Avro schema.
 */
@NullMarked
package io.sidetrack.connect.format.json;

import org.jspecify.annotations.NullMarked;
