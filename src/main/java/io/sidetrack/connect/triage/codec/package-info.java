/**
 * Decodes a record's key and value for people to read, and encodes their corrections in the format
 * that the record came in.
 */
@NullMarked
package io.sidetrack.connect.triage.codec;

import org.jspecify.annotations.NullMarked;
