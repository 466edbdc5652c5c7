package io.sidetrack.connect.delegate;

import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The schema ids of the values that the value converter has decoded. A converter caches its
 * schemas, so only a record with a new id proves that the schema registry is answering.
 */
final class SeenSchemaIds {
  /**
   * A value in a schema registry's format begins with a zero byte, and then the id in four bytes.
   */
  private static final int PREFIX_BYTES = 5;

  private static final int MAX_IDS = 10_000;

  private final Set<Integer> seen = new HashSet<>();

  /**
   * The schema id of the previous value, or -1, which is no real id. Most values have the same id
   * as the previous value, so comparing with it saves a lookup in the set.
   */
  private int previousId = -1;

  /** Remembers the schema id of a value that was decoded, and returns whether that id is new. */
  boolean add(byte @Nullable [] value) {
    if (value == null || value.length < PREFIX_BYTES || value[0] != 0) {
      return false;
    }
    int id = ByteBuffer.wrap(value).getInt(1);
    boolean added = id != previousId && seen.size() < MAX_IDS && seen.add(id);
    previousId = id;
    return added;
  }
}
