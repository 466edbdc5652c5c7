package io.sidetrack.connect.config;

import java.util.List;
import java.util.Set;

/** The names of Connect's {@code ByteArrayConverter}, which leaves a record's bytes unchanged. */
public final class ByteArrayConverterSettings {
  public static final String CLASS_NAME = "org.apache.kafka.connect.converters.ByteArrayConverter";

  /** A record passes through the worker unchanged only if all these keys name that converter. */
  public static final List<String> CONVERTER_KEYS =
      List.of("key.converter", "value.converter", "header.converter");

  private static final Set<String> CLASS_NAME_AND_ALIASES =
      Set.of(CLASS_NAME, "ByteArrayConverter", "ByteArray");

  private ByteArrayConverterSettings() {}

  /** Whether this is the converter's class name, or one of the worker's aliases for it. */
  public static boolean isClassNameOrAlias(String name) {
    return CLASS_NAME_AND_ALIASES.contains(name);
  }
}
