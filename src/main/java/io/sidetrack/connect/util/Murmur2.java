package io.sidetrack.connect.util;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.apache.commons.codec.digest.MurmurHash2;

/**
 * The hash that Kafka's producer uses for keys. Stored fingerprints and the choice of a journal
 * partition depend on its values, so they must never change.
 */
public final class Murmur2 {
  private static final int KAFKA_SEED = 0x9747b28c;

  private Murmur2() {}

  public static int hash(String text) {
    byte[] bytes = text.getBytes(UTF_8);
    return MurmurHash2.hash32(bytes, bytes.length, KAFKA_SEED);
  }

  /** The hash without its sign bit, for choosing a partition. */
  public static int nonNegativeHash(String text) {
    return hash(text) & Integer.MAX_VALUE;
  }
}
