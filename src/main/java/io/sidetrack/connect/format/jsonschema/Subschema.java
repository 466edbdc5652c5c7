package io.sidetrack.connect.format.jsonschema;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One schema object in a document. Two are equal only if they are at the same place. */
final class Subschema {
  private final Map<?, ?> keywords;
  private final SchemaDocuments documents;
  private @Nullable Constraints constraints;

  Subschema(Map<?, ?> keywords, SchemaDocuments documents) {
    this.keywords = keywords;
    this.documents = documents;
  }

  Set<?> keywords() {
    return keywords.keySet();
  }

  /** The keyword's value, or null if it is absent or of another type. */
  <T> @Nullable T get(String keyword, Class<T> type) {
    Object value = keywords.get(keyword);
    return type.isInstance(value) ? type.cast(value) : null;
  }

  List<?> list(String keyword) {
    return keywords.get(keyword) instanceof List<?> items ? items : List.of();
  }

  /** The schema under a keyword such as {@code items}, or null if it has no single schema. */
  @Nullable Subschema child(String keyword) {
    Object json = keywords.get(keyword);
    return json instanceof Map || json instanceof Boolean ? documents.subschema(json) : null;
  }

  /** The schemas under a keyword such as {@code oneOf}. */
  List<Subschema> children(String keyword) {
    return list(keyword).stream().map(documents::subschema).toList();
  }

  /** The schemas under a keyword such as {@code properties}, in the document's order. */
  Map<String, Subschema> childrenByName(String keyword) {
    Map<String, Subschema> children = new LinkedHashMap<>();
    if (keywords.get(keyword) instanceof Map<?, ?> named) {
      named.forEach((name, json) -> children.put((String) name, documents.subschema(json)));
    }
    return children;
  }

  /** The schemas that apply wherever this one does: its {@code $ref} and its {@code allOf}. */
  List<Subschema> included() {
    List<Subschema> included = new ArrayList<>();
    if (keywords.get("$ref") instanceof String ref) {
      included.add(documents.resolve(keywords, ref));
    }
    included.addAll(children("allOf"));
    return included;
  }

  /** The values that {@code const} or {@code enum} allows, or null if it has neither. */
  @Nullable List<?> allowedValues() {
    return keywords.containsKey("const")
        ? Collections.singletonList(keywords.get("const"))
        : get("enum", List.class);
  }

  Constraints constraints() {
    if (constraints == null) {
      constraints = Constraints.of(this);
    }
    return constraints;
  }
}
