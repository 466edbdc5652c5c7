package io.sidetrack.connect.delivery.task;

import io.sidetrack.connect.letter.journal.OpenCase;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import org.jspecify.annotations.Nullable;

/**
 * Turns a key into the number that stands for it in cases. Under {@code latest} a collision would
 * supersede another key's record, so the hash is one that a producer cannot easily steer.
 */
public final class KeyHasher {
  private final MessageDigest sha256;

  KeyHasher() {
    try {
      sha256 = MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every JVM has SHA-256", e);
    }
  }

  public long hash(byte @Nullable [] key) {
    return key == null ? OpenCase.NO_KEY : ByteBuffer.wrap(sha256.digest(key)).getLong();
  }

  /** Adopted letters keep order among themselves, and have none with the source's records. */
  public long hashReplayed(byte @Nullable [] key) {
    return key == null ? OpenCase.NO_KEY : ~hash(key);
  }
}
