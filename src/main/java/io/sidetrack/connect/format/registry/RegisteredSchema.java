package io.sidetrack.connect.format.registry;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/**
 * A schema's text, with everything else from the registry that is needed to parse it.
 *
 * @param references the text of each schema that it refers to, directly or not, by the reference's
 *     name. A schema comes after those that it refers to.
 * @param version its version under the subject that was asked for, or null if it is registered only
 *     under other subjects
 */
public record RegisteredSchema(
    String text, Map<String, String> references, @Nullable Integer version) {
  private static final int MAX_REFERENCES = 1000;
  private static final String CONTEXT_START = ":.";

  /**
   * Fetches the references and the version of a schema that the registry has returned.
   *
   * @param subject the subject with which {@code entry} was asked for
   * @throws DataException if the registry lacks a reference
   */
  static RegisteredSchema complete(RegistryRestClient client, JsonNode entry, String subject) {
    Map<String, String> references = new LinkedHashMap<>();
    fetchReferences(client, entry, subject, new HashSet<>(), references);
    return new RegisteredSchema(
        entry.path("schema").asText(), references, findVersion(client, entry, subject));
  }

  private static void fetchReferences(
      RegistryRestClient client,
      JsonNode entry,
      String askedSubject,
      Set<String> seenNames,
      Map<String, String> texts) {
    // The registry also finds an id in another context than the one that it was asked for, and then
    // names that context in the entry's subject.
    String context = contextOf(entry.path("subject").asText());
    context = context.isEmpty() ? contextOf(askedSubject) : context;
    for (JsonNode reference : entry.path("references")) {
      String name = reference.path("name").asText();
      if (!seenNames.add(name)) {
        continue;
      } else if (seenNames.size() > MAX_REFERENCES) {
        throw new DataException("it has more than " + MAX_REFERENCES + " references");
      }
      String given = reference.path("subject").asText();
      String subject = contextOf(given).isEmpty() ? context + given : given;
      int version = reference.path("version").asInt();
      JsonNode referenced = client.fetchVersion(subject, version);
      if (referenced == null) {
        throw new DataException(
            "it refers to version "
                + version
                + " of subject '"
                + subject
                + "', which the registry lacks");
      }
      fetchReferences(client, referenced, subject, seenNames, texts);
      texts.put(name, referenced.path("schema").asText());
    }
  }

  /** The {@code :.eu:} of {@code :.eu:orders-value}. Empty if the subject names no context. */
  private static String contextOf(String subject) {
    return subject.startsWith(CONTEXT_START)
        ? subject.substring(0, subject.indexOf(':', CONTEXT_START.length()) + 1)
        : "";
  }

  private static String withoutContext(String subject) {
    return subject.substring(contextOf(subject).length());
  }

  private static @Nullable Integer findVersion(
      RegistryRestClient client, JsonNode entry, String subject) {
    int versionInMetadata =
        entry.path("metadata").path("properties").path("confluent:version").asInt();
    String entrySubject = entry.path("subject").asText();
    if (versionInMetadata > 0) {
      return versionInMetadata;
    } else if (withoutContext(entrySubject).equals(withoutContext(subject))
        && entry.hasNonNull("version")) {
      return entry.path("version").asInt();
    }
    ObjectNode request =
        entry
            .<ObjectNode>deepCopy()
            .retain("schema", "schemaType", "references", "metadata", "ruleSet");
    JsonNode found =
        client.lookUpIdAndVersion(contextOf(entrySubject) + withoutContext(subject), request);
    return found == null ? null : found.path("version").asInt();
  }
}
