package io.sidetrack.connect.release;

import io.sidetrack.connect.letter.HeaderNames;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;

/** The names of Sidetrack's headers. The files in {@code golden/v1} pin what is written in them. */
final class HeaderConstants {
  private HeaderConstants() {}

  static List<String> describe() throws IllegalAccessException {
    List<String> lines = new ArrayList<>();
    for (Field constant : HeaderNames.class.getFields()) {
      // A constant that ends in a dot is a prefix, and no header has that name.
      if (constant.get(null) instanceof String name && !name.endsWith(".")) {
        lines.add(name);
      }
    }
    return lines;
  }
}
