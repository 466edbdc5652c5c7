package io.sidetrack.connect.triage.codec;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One difference between a record and its correction.
 *
 * @param path the field's path, such as {@code value.lines[0].amount}
 * @param before the old value as JSON, or null if the field was absent
 * @param after the new value as JSON, or null if the correction removes the field
 */
public record FieldChange(String path, @Nullable String before, @Nullable String after) {

  /** The differences, field by field. */
  static List<FieldChange> between(String path, JsonNode before, JsonNode after) {
    List<FieldChange> changes = new ArrayList<>();
    if (before.isObject() && after.isObject()) {
      Set<String> names = new LinkedHashSet<>();
      before.fieldNames().forEachRemaining(names::add);
      after.fieldNames().forEachRemaining(names::add);
      for (String name : names) {
        changes.addAll(between(path + "." + name, before.path(name), after.path(name)));
      }
    } else if (before.isArray() && after.isArray()) {
      for (int i = 0; i < Math.max(before.size(), after.size()); i++) {
        changes.addAll(between(path + "[" + i + "]", before.path(i), after.path(i)));
      }
    } else if (!before.equals(after)) {
      changes.add(new FieldChange(path, toJsonOrNull(before), toJsonOrNull(after)));
    }
    return changes;
  }

  private static @Nullable String toJsonOrNull(JsonNode node) {
    return node.isMissingNode() ? null : node.toString();
  }
}
