package io.sidetrack.connect.format.avro;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sidetrack.connect.format.BoundedCache;
import io.sidetrack.connect.format.PayloadFormat.Refusal;
import io.sidetrack.connect.format.RegistryUnavailableException;
import io.sidetrack.connect.format.SchemaId;
import io.sidetrack.connect.format.SchemaJson;
import io.sidetrack.connect.format.config.FallbackConverterConfig;
import io.sidetrack.connect.format.config.RegistryConfigKeys;
import io.sidetrack.connect.format.registry.RegistryRestClient;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Fetches Avro schemas from the registry, parses them and caches them. Thread-safe. A cache miss
 * blocks the caller while the registry is asked.
 *
 * <p>The schema of an id is cached without expiry, and so is the answer that a schema is not Avro.
 * An id that the registry lacks, or whose Avro schema is unusable, is asked for again after {@code
 * missing.id.cache.ttl.sec}. A subject's latest schema is refreshed after {@code
 * latest.cache.ttl.sec}, and stays in use if the refresh fails. When the registry is unavailable
 * and nothing is cached, lookups throw {@link RegistryUnavailableException}.
 */
public final class AvroSchemaCache {
  private static final Logger LOG = LoggerFactory.getLogger(AvroSchemaCache.class);
  private static final int CAPACITY = 10_000;
  private static final int MAX_REFERENCES = 1000;
  private static final long NEVER_EXPIRES = Long.MAX_VALUE;

  /** The result of looking up a schema. */
  sealed interface Lookup permits Found, Refused {}

  record Found(MappedAvroSchema schema) implements Lookup {}

  /** The registry answered, but it lacks the schema or the schema is not usable as Avro. */
  record Refused(Refusal refusal) implements Lookup {
    Refused(String code, String reason) {
      this(new Refusal(code, reason));
    }
  }

  public record LatestSchema(SchemaId id, MappedAvroSchema schema, long fetchedAtNanos) {}

  private record IdAndTopic(SchemaId id, String topic) {}

  private record FailedLookup(Lookup lookup, long fetchedAtNanos) {}

  private record FileSchemaMatch(MappedAvroSchema schema, long fetchedAtNanos) {}

  private record TextAndVersion(String schema, @Nullable Integer version) {}

  private record SubjectAndSchema(String subject, org.apache.avro.Schema schema) {}

  private final RegistryRestClient client;
  private final String subjectSuffix;
  private final long missingTtlNanos;
  private final long latestTtlNanos;
  private final BoundedCache<IdAndTopic, Lookup> lookupsById = new BoundedCache<>(CAPACITY);
  // Failed lookups have their own cache, so that a flood of garbage ids cannot evict good schemas.
  private final BoundedCache<IdAndTopic, FailedLookup> failedLookups = new BoundedCache<>(CAPACITY);
  private final BoundedCache<String, LatestSchema> latestBySubject = new BoundedCache<>(CAPACITY);
  private final BoundedCache<String, FileSchemaMatch> fileMatchesByTopic =
      new BoundedCache<>(CAPACITY);
  private final BoundedCache<SubjectAndSchema, SchemaId> idsForWriting =
      new BoundedCache<>(CAPACITY);

  // Makes Avro and JSON records of the same schema share one Connect schema object. Two copies of a
  // recursive Connect schema are never equal, so with separate copies the sink would see a schema
  // change between an Avro record and a JSON record.
  private final BoundedCache<TextAndVersion, MappedAvroSchema> mappedSchemas =
      new BoundedCache<>(CAPACITY);

  public AvroSchemaCache(FallbackConverterConfig settings, boolean isKey, String neededBy) {
    client = new RegistryRestClient(settings, neededBy);
    subjectSuffix = isKey ? "-key" : "-value";
    missingTtlNanos = TimeUnit.SECONDS.toNanos(settings.getInt(RegistryConfigKeys.MISSING_TTL));
    int latestSeconds = settings.getInt(RegistryConfigKeys.LATEST_TTL);
    latestTtlNanos = latestSeconds < 0 ? NEVER_EXPIRES : TimeUnit.SECONDS.toNanos(latestSeconds);
  }

  String subjectOf(String topic) {
    return topic + subjectSuffix;
  }

  Lookup lookUpById(SchemaId id, String topic) {
    IdAndTopic key = new IdAndTopic(id, topic);
    Lookup lookup = lookupsById.get(key);
    if (lookup != null) {
      return lookup;
    }
    FailedLookup failed = failedLookups.get(key);
    if (failed != null && System.nanoTime() - failed.fetchedAtNanos < missingTtlNanos) {
      return failed.lookup;
    }
    JsonNode entry = client.fetchById(id, subjectOf(topic));
    lookup =
        entry == null
            ? new Refused("unknown-schema-id", "the registry has no schema with id " + id)
            : parse(entry, "schema " + id, subjectOf(topic));
    if (lookup instanceof Refused refused) {
      LOG.debug("Schema id {} cannot be used for topic {} ({})", id, topic, refused.refusal.code());
    } else {
      LOG.debug("Fetched schema {} from the registry for topic {}", id, topic);
    }
    // Cache the answer "not Avro" without expiry, like a usable schema, because a registered
    // schema's type (Avro, Protobuf or JSON Schema) never changes.
    if (lookup instanceof Found || (entry != null && !isAvro(entry))) {
      lookupsById.put(key, lookup);
    } else {
      failedLookups.put(key, new FailedLookup(lookup, System.nanoTime()));
    }
    return lookup;
  }

  public LatestSchema latestSchema(String subject) {
    return latestSchema(subject, latestTtlNanos);
  }

  /**
   * The subject's latest schema, fetched again if the cached schema is older than {@code
   * maxAgeNanos}. It is never fetched again if {@code latest.cache.ttl.sec} is -1.
   */
  public LatestSchema latestSchema(String subject, long maxAgeNanos) {
    LatestSchema cached = latestBySubject.get(subject);
    if (cached != null
        && (latestTtlNanos == NEVER_EXPIRES
            || System.nanoTime() - cached.fetchedAtNanos < maxAgeNanos)) {
      return cached;
    }
    LatestSchema fresh;
    try {
      fresh = fetchLatest(subject, cached);
    } catch (RegistryUnavailableException e) {
      if (cached == null) {
        throw e;
      }
      LOG.warn(
          "Still using schema {} for subject {}, because its latest schema could not be refreshed. {}",
          cached.id,
          subject,
          e.getMessage());
      fresh = new LatestSchema(cached.id, cached.schema, System.nanoTime());
    }
    latestBySubject.put(subject, fresh);
    return fresh;
  }

  private LatestSchema fetchLatest(String subject, @Nullable LatestSchema cached) {
    JsonNode entry = client.fetchLatest(subject);
    // The subject's name comes from the configuration, so a missing subject is an outage and not a
    // bad record.
    if (entry == null) {
      LOG.debug("The registry has no subject {}, which counts as an outage", subject);
      throw new RegistryUnavailableException(
          "404",
          "The schema registry has no subject '"
              + subject
              + "'; register it, or correct the setting that names it",
          null);
    }
    SchemaId id = new SchemaId(entry.path("id").asInt(), null);
    Lookup lookup =
        (cached != null && cached.id.equals(id))
            ? new Found(cached.schema)
            : parse(entry, "its latest schema", subject);
    if (lookup instanceof Refused refused) {
      LOG.debug(
          "The latest schema of subject {} (id {}) cannot be used ({}), which counts as an outage",
          subject,
          id,
          refused.refusal.code());
      throw new RegistryUnavailableException(
          "422", "Subject '" + subject + "' cannot be used: " + refused.refusal.reason(), null);
    }
    if (cached == null || !cached.id.equals(id)) {
      LOG.debug("The latest schema of subject {} has id {}", subject, id);
    }
    return new LatestSchema(id, ((Found) lookup).schema, System.nanoTime());
  }

  /**
   * Returns the registry's copy of {@code fileSchema}, the schema from {@code json.schema.file}, if
   * that copy is the latest schema of the topic's subject. Otherwise returns {@code fileSchema}
   * itself. It also does that if the registry is unavailable, so no record fails. Once found, the
   * registry's copy stays cached for the topic.
   *
   * <p>The registry's copy is preferred because only it has a version number, so it gives JSON
   * records the same Connect schema as the topic's Avro records. That matters because sinks end a
   * batch at each change of schema.
   */
  public MappedAvroSchema preferRegisteredCopy(MappedAvroSchema fileSchema, String topic) {
    FileSchemaMatch match = fileMatchesByTopic.get(topic);
    if (match == null
        || (match.schema == fileSchema
            && System.nanoTime() - match.fetchedAtNanos > latestTtlNanos)) {
      match =
          new FileSchemaMatch(fetchRegisteredCopy(fileSchema, subjectOf(topic)), System.nanoTime());
      fileMatchesByTopic.put(topic, match);
    }
    return match.schema;
  }

  private MappedAvroSchema fetchRegisteredCopy(MappedAvroSchema fileSchema, String subject) {
    try {
      MappedAvroSchema registered = latestSchema(subject).schema;
      if (registered.hasSameTextAs(fileSchema)) {
        LOG.debug(
            "JSON uses the latest schema of subject {}, which equals the schema from json.schema.file",
            subject);
        return registered;
      }
      LOG.debug(
          "JSON keeps the schema from json.schema.file, with no version, because the latest schema of subject {} differs",
          subject);
      return fileSchema;
    } catch (RegistryUnavailableException e) {
      LOG.debug(
          "JSON keeps the schema from json.schema.file, with no version, because the latest schema of subject {} is unavailable ({})",
          subject,
          e.code());
      return fileSchema;
    }
  }

  SchemaId registerOrLookUpId(String subject, org.apache.avro.Schema schema, boolean register) {
    SubjectAndSchema key = new SubjectAndSchema(subject, schema);
    SchemaId id = idsForWriting.get(key);
    if (id == null) {
      JsonNode request = SchemaJson.newObject().put("schema", schema.toString());
      JsonNode response =
          register
              ? client.register(subject, request)
              : client.lookUpIdAndVersion(subject, request);
      if (response == null) {
        String reason =
            register
                ? "refuses the record's schema as incompatible or invalid"
                : "lacks the record's schema, and "
                    + FallbackConverterConfig.AUTO_REGISTER
                    + " is false";
        throw new DataException("Subject '" + subject + "' " + reason);
      }
      id = new SchemaId(response.path("id").asInt(), null);
      LOG.debug("Writing Avro for subject {} with schema id {}", subject, id);
      idsForWriting.put(key, id);
    }
    return id;
  }

  private static boolean isAvro(JsonNode entry) {
    return entry.path("schemaType").asText("AVRO").equals("AVRO");
  }

  private Lookup parse(JsonNode entry, String name, String subject) {
    if (!isAvro(entry)) {
      return new Refused(
          "not-avro",
          name
              + " is of type "
              + entry.path("schemaType").asText()
              + ", not Avro; add a converter for it to formats");
    }
    try {
      org.apache.avro.Schema avro =
          parseWithReferences(entry, MappedAvroSchema.newLenientParser(), new HashSet<>());
      TextAndVersion key = new TextAndVersion(avro.toString(), findVersion(entry, subject));
      MappedAvroSchema schema = mappedSchemas.get(key);
      if (schema == null) {
        schema = new MappedAvroSchema(avro, key.version);
        mappedSchemas.put(key, schema);
      }
      return new Found(schema);
    } catch (RegistryUnavailableException e) {
      throw e;
    } catch (RuntimeException | StackOverflowError e) {
      // A StackOverflowError comes from an Avro record type that has a required field of that same
      // type. Mapping such a type to a Connect schema recurses without end.
      String reason = e instanceof StackOverflowError ? "it is nested without end" : e.getMessage();
      return new Refused("unusable-schema", name + " cannot be used: " + reason);
    }
  }

  private org.apache.avro.Schema parseWithReferences(
      JsonNode entry, org.apache.avro.Schema.Parser parser, Set<String> seenReferences) {
    for (JsonNode reference : entry.path("references")) {
      if (seenReferences.add(reference.path("name").asText())) {
        String subject = reference.path("subject").asText();
        int version = reference.path("version").asInt();
        JsonNode referenced = client.fetchVersion(subject, version);
        if (referenced == null) {
          throw new DataException(
              "it refers to version "
                  + version
                  + " of subject '"
                  + subject
                  + "', which the registry lacks");
        } else if (seenReferences.size() > MAX_REFERENCES) {
          throw new DataException("it has more than " + MAX_REFERENCES + " references");
        }
        parseWithReferences(referenced, parser, seenReferences);
      }
    }
    return parser.parse(entry.path("schema").asText());
  }

  /**
   * The schema's version under {@code subject}, or null if it is registered only under other
   * subjects.
   */
  private @Nullable Integer findVersion(JsonNode entry, String subject) {
    int versionInMetadata =
        entry.path("metadata").path("properties").path("confluent:version").asInt();
    if (versionInMetadata > 0) {
      return versionInMetadata;
    } else if (entry.path("subject").asText().equals(subject) && entry.hasNonNull("version")) {
      return entry.path("version").asInt();
    }
    ObjectNode request =
        entry
            .<ObjectNode>deepCopy()
            .retain("schema", "schemaType", "references", "metadata", "ruleSet");
    JsonNode found = client.lookUpIdAndVersion(subject, request);
    return found == null ? null : found.path("version").asInt();
  }
}
