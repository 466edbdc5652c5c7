package io.sidetrack.connect.format.jsonschema;

import io.sidetrack.connect.format.DecodingLimits;
import io.sidetrack.connect.format.MisfitException;
import io.sidetrack.connect.format.json.JsonPayloadReader;
import io.sidetrack.connect.format.registry.RegisteredSchema;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/**
 * The parsed text of a JSON Schema and of its registered references. It resolves a {@code $ref}
 * among these documents alone. A URI is only a name here, and nothing is ever fetched from it.
 */
final class SchemaDocuments {
  /** Stands in for the URI of a document that has no {@code $id}. */
  private static final URI DEFAULT_BASE = URI.create("registry:/");

  private static final Map<?, ?> ANYTHING = Map.of();
  private static final Map<?, ?> NOTHING = Map.of("enum", List.of());

  /**
   * What a subschema's references are relative to.
   *
   * @param resource the nearest enclosing schema that has its own {@code $id}, or else the document
   */
  private record Scope(URI base, Object resource, Object document) {}

  private final Object root;
  private final Map<String, Object> documentsByName = new HashMap<>();
  private final Map<URI, Object> resourcesByUri = new HashMap<>();
  private final IdentityHashMap<Object, Scope> scopes = new IdentityHashMap<>();
  private final IdentityHashMap<Object, Map<String, Object>> anchorsByResource =
      new IdentityHashMap<>();
  private final IdentityHashMap<Object, Subschema> subschemas = new IdentityHashMap<>();

  SchemaDocuments(RegisteredSchema registered) {
    root = parse(registered.text());
    URI rootBase = resolveUri(DEFAULT_BASE, locationOf(idOf(root)));
    registered
        .references()
        .forEach(
            (name, text) -> {
              Object document = parse(text);
              documentsByName.put(name, document);
              resourcesByUri.put(resolveUri(rootBase, name), document);
            });
    index(root, new Scope(DEFAULT_BASE, root, root));
    documentsByName.forEach(
        (name, document) ->
            index(document, new Scope(resolveUri(rootBase, name), document, document)));
  }

  private static Object parse(String text) {
    try {
      Object json =
          JsonPayloadReader.read(
              text.getBytes(StandardCharsets.UTF_8),
              DecodingLimits.DEFAULT,
              /* exactFractions= */ true);
      return keywordsOf(json);
    } catch (MisfitException e) {
      throw new DataException("its text cannot be parsed (" + e.getMessage() + ")");
    }
  }

  private static Map<?, ?> keywordsOf(@Nullable Object json) {
    if (json instanceof Boolean allowsAll) {
      return allowsAll ? ANYTHING : NOTHING;
    } else if (json instanceof Map<?, ?> keywords) {
      return keywords;
    }
    throw new DataException(
        "it has a value of type " + JsonKind.of(json) + " in place of a schema");
  }

  private void index(@Nullable Object json, Scope outer) {
    if (json instanceof List<?> items) {
      items.forEach(item -> index(item, outer));
    } else if (json instanceof Map<?, ?> keywords) {
      String id = idOf(keywords);
      Scope scope =
          locationOf(id).isEmpty()
              ? outer
              : new Scope(resolveUri(outer.base, locationOf(id)), keywords, outer.document);
      if (!locationOf(id).isEmpty()) {
        resourcesByUri.putIfAbsent(scope.base, keywords);
      }
      String anchor = keywords.get("$anchor") instanceof String name ? name : fragmentOf(id);
      if (!anchor.isEmpty()) {
        anchorsByResource
            .computeIfAbsent(scope.resource, resource -> new HashMap<>())
            .putIfAbsent(anchor, keywords);
      }
      scopes.put(keywords, scope);
      keywords.values().forEach(child -> index(child, scope));
    }
  }

  /** The schema's {@code $id}, which draft 4 calls {@code id}. Empty if it has none. */
  private static String idOf(Object schema) {
    Map<?, ?> keywords = keywordsOf(schema);
    return keywords.get(keywords.containsKey("$id") ? "$id" : "id") instanceof String id ? id : "";
  }

  Subschema root() {
    return subschema(root);
  }

  /** The same object for the same place in a document. */
  Subschema subschema(@Nullable Object json) {
    Map<?, ?> keywords = keywordsOf(json);
    return subschemas.computeIfAbsent(keywords, same -> new Subschema(keywords, this));
  }

  /** Returns what {@code ref}, the {@code $ref} in {@code keywords}, points to. */
  Subschema resolve(Map<?, ?> keywords, String ref) {
    Scope scope = Objects.requireNonNull(scopes.get(keywords));
    String location = locationOf(ref);
    Object target;
    if (location.isEmpty()) {
      // Some generators give every property an $id, and still point from the document's root.
      target = find(scope.resource, fragmentOf(ref));
      target = target == null ? find(scope.document, fragmentOf(ref)) : target;
    } else {
      Object resource = documentsByName.get(location);
      resource = resource == null ? resourcesByUri.get(resolveUri(scope.base, location)) : resource;
      target = resource == null ? null : find(resource, fragmentOf(ref));
    }
    if (target == null) {
      throw new DataException(
          "its $ref '"
              + ref
              + "' is neither in the schema nor among its references in the registry, and nothing else is fetched");
    }
    return subschema(target);
  }

  /** Follows a JSON Pointer, or looks up an anchor. */
  private @Nullable Object find(Object resource, String fragment) {
    if (fragment.isEmpty()) {
      return resource;
    } else if (!fragment.startsWith("/")) {
      return anchorsByResource.getOrDefault(resource, Map.of()).get(fragment);
    }
    Object found = resource;
    for (String step : fragment.substring(1).split("/", -1)) {
      String name = percentDecode(step).replace("~1", "/").replace("~0", "~");
      if (found instanceof List<?> items && name.matches("\\d{1,9}")) {
        int index = Integer.parseInt(name);
        found = index < items.size() ? items.get(index) : null;
      } else {
        found = found instanceof Map<?, ?> children ? children.get(name) : null;
      }
    }
    return found;
  }

  private static String percentDecode(String text) {
    try {
      return URLDecoder.decode(text.replace("+", "%2B"), StandardCharsets.UTF_8);
    } catch (IllegalArgumentException notEncoded) {
      return text;
    }
  }

  private static String locationOf(String uri) {
    return uri.contains("#") ? uri.substring(0, uri.indexOf('#')) : uri;
  }

  private static String fragmentOf(String uri) {
    return uri.contains("#") ? uri.substring(uri.indexOf('#') + 1) : "";
  }

  private static URI resolveUri(URI base, String location) {
    try {
      return location.isEmpty() ? base : base.resolve(new URI(location));
    } catch (URISyntaxException e) {
      // A reference's name may be any text. It is encoded so that it still differs from others.
      return base.resolve(URLEncoder.encode(location, StandardCharsets.UTF_8));
    }
  }
}
