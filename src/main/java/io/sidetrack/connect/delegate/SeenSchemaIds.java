package io.sidetrack.connect.delegate;

import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The registry's schema ids that the value converter has decoded. A converter caches its schemas,
 * so only a record with a new id shows that the registry answers.
 */
final class SeenSchemaIds {
  /** The wire format of a schema registry is a zero byte, and then the id in four bytes. */
  private static final int PREFIX_BYTES = 5;

  private static final int MAX_IDS = 10_000;

  private final Set<Integer> seen = new HashSet<>();
  private int last = -1;

  /** Notes a value that was decoded, and says whether it bears an id that no earlier one did. */
  boolean add(byte @Nullable [] value) {
    if (value == null || value.length < PREFIX_BYTES || value[0] != 0) {
      return false;
    }
    int id = ByteBuffer.wrap(value).getInt(1);
    boolean added = id != last && seen.size() < MAX_IDS && seen.add(id);
    last = id;
    return added;
  }
}
