package io.sidetrack.connect.config;

import java.util.List;
import java.util.Set;

/** Connect's converter that leaves a record's bytes as they are. */
public final class RawBytes {
  public static final String CONVERTER = "org.apache.kafka.connect.converters.ByteArrayConverter";

  /** The settings that must all name it for a record to pass the worker untouched. */
  public static final List<String> KEYS =
      List.of("key.converter", "value.converter", "header.converter");

  private static final Set<String> NAMES = Set.of(CONVERTER, "ByteArrayConverter", "ByteArray");

  private RawBytes() {}

  /** Whether this is its class's name, or one of the worker's aliases for it. */
  public static boolean isNamedBy(String name) {
    return NAMES.contains(name);
  }
}
