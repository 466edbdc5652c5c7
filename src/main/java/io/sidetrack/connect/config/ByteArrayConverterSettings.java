package io.sidetrack.connect.config;

import java.util.List;
import java.util.Set;

/** Connect's converter that leaves a record's bytes as they are. */
public final class ByteArrayConverterSettings {
  public static final String CLASS_NAME = "org.apache.kafka.connect.converters.ByteArrayConverter";

  /** The settings that must all name it for a record to pass the worker untouched. */
  public static final List<String> CONVERTER_KEYS =
      List.of("key.converter", "value.converter", "header.converter");

  private static final Set<String> CLASS_NAME_AND_ALIASES =
      Set.of(CLASS_NAME, "ByteArrayConverter", "ByteArray");

  private ByteArrayConverterSettings() {}

  /** Whether this is its class's name, or one of the worker's aliases for it. */
  public static boolean isClassNameOrAlias(String name) {
    return CLASS_NAME_AND_ALIASES.contains(name);
  }
}
