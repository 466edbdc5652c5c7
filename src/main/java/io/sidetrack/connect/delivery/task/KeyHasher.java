package io.sidetrack.connect.delivery.task;

import io.sidetrack.connect.letter.journal.OpenCase;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import org.jspecify.annotations.Nullable;

/**
 * Hashes a record's key to a number, which a case stores instead of the key. The hash is
 * cryptographic, so that collisions are hard to produce on purpose. Under {@code latest} ordering,
 * a collision would let a record supersede the case of a different key.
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

  /**
   * The hash for a case that a replay opened. It differs from {@link #hash}, so such cases keep
   * their order among themselves and never block the source's records.
   */
  public long hashReplayed(byte @Nullable [] key) {
    return key == null ? OpenCase.NO_KEY : ~hash(key);
  }

  /** The {@link #hash} of the key that has this {@link #hashReplayed}. */
  public static long ofSourceKey(long replayedHash) {
    return ~replayedHash;
  }
}
