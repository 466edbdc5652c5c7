package io.sidetrack.connect.triage.codec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.BinaryNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.sidetrack.connect.letter.record.RawRecord;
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

  /**
   * The differences between two keys or values whose bytes differ. There is always at least one: if
   * the fields are the same, it is the envelope, its schema or the format that has changed.
   */
  static List<FieldChange> between(KeyOrValueCodec part, RawRecord record, RawRecord corrected) {
    DisplayedPayload before = part.decodeForDisplay(record);
    DisplayedPayload after = part.decodeForDisplay(corrected);
    List<FieldChange> changes = between(part.name(), before.tree(), after.tree());
    if (changes.stream().anyMatch(change -> change.path.equals(part.name()))) {
      return changes;
    }
    if (!formatOf(before).equals(formatOf(after))) {
      changes.add(new FieldChange(part.name() + " (format)", formatOf(before), formatOf(after)));
    } else if (changes.isEmpty()) {
      changes.add(
          new FieldChange(
              part.name() + " (bytes)",
              bytesOf(part, record, before),
              bytesOf(part, corrected, after)));
    }
    return changes;
  }

  private static String formatOf(DisplayedPayload shown) {
    return new TextNode(shown.format() + (shown.enveloped() ? " in an envelope" : "")).toString();
  }

  private static String bytesOf(KeyOrValueCodec part, RawRecord record, DisplayedPayload shown) {
    byte[] bytes = requireNonNullElse(part.bytes(record), new byte[0]);
    return shown.format().equals("json")
        ? new TextNode(new String(bytes, UTF_8)).toString()
        : new BinaryNode(bytes).toString();
  }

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
