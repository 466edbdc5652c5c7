package io.sidetrack.connect.format.registry;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.format.BoundedCache;
import io.sidetrack.connect.format.PayloadFormat.Refusal;
import io.sidetrack.connect.format.RegistryUnavailableException;
import io.sidetrack.connect.format.SchemaId;
import io.sidetrack.connect.format.config.FallbackConverterConfig;
import io.sidetrack.connect.format.config.RegistryConfigKeys;
import io.sidetrack.connect.format.schema.MappedSchema;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Fetches schemas from the registry, has them parsed and caches them, for all formats of one
 * converter. Thread-safe. A cache miss blocks the caller while the registry is asked.
 *
 * <p>The schema of an id is cached without expiry, and so is the answer that no format reads its
 * type. An id that the registry lacks, or whose schema is unusable, is asked for again after {@code
 * missing.id.cache.ttl.sec}. A subject's latest schema is refreshed after {@code
 * latest.cache.ttl.sec}, and stays in use if the refresh fails. When the registry is unavailable
 * and nothing is cached, lookups throw {@link RegistryUnavailableException}.
 */
public final class SchemaCache {
  private static final Logger LOG = LoggerFactory.getLogger(SchemaCache.class);
  private static final int CAPACITY = 10_000;
  private static final long NEVER_EXPIRES = Long.MAX_VALUE;

  /** Maps a schema of one type to Connect. It throws any exception if the schema is unusable. */
  public interface SchemaParser {
    MappedSchema parse(RegisteredSchema schema);
  }

  /** The result of looking up a schema. */
  public sealed interface Lookup permits Found, Refused {}

  public record Found(MappedSchema schema) implements Lookup {}

  /** The registry answered, but it lacks the schema, or the format that asked cannot use it. */
  public record Refused(Refusal refusal) implements Lookup {
    Refused(String code, String reason) {
      this(new Refusal(code, reason));
    }
  }

  /**
   * A subject's latest schema.
   *
   * @param refreshFailure why the subject may have a newer schema than this, or null if the
   *     registry answered when it was last asked
   */
  public record LatestSchema(
      SchemaId id,
      MappedSchema schema,
      long fetchedAtNanos,
      @Nullable RegistryUnavailableException refreshFailure) {
    /** The schema, if it has the type that a setting needs, and otherwise an outage. */
    public <S> S require(Class<S> type, String subject, SchemaType typeName) {
      if (!type.isInstance(schema)) {
        throw unusableSubject(subject, "its latest schema is not " + typeName.displayName);
      }
      return type.cast(schema);
    }
  }

  private record IdAndTopic(SchemaId id, String topic) {}

  /** What each format is told about one id. */
  private record Answers(Map<SchemaType, Lookup> byType, long fetchedAtNanos) {
    static Answers of(Function<SchemaType, Lookup> answer) {
      Map<SchemaType, Lookup> byType = new EnumMap<>(SchemaType.class);
      for (SchemaType type : SchemaType.values()) {
        byType.put(type, answer.apply(type));
      }
      return new Answers(byType, System.nanoTime());
    }
  }

  private final FallbackConverterConfig settings;
  private final RegistryRestClient client;
  private final Map<SchemaType, SchemaParser> parsers;
  private final String subjectSuffix;
  private final long missingTtlNanos;
  private final long latestTtlNanos;
  private final BoundedCache<IdAndTopic, Answers> answersById = new BoundedCache<>(CAPACITY);
  // Failed lookups have their own cache, so that a flood of garbage ids cannot evict good schemas.
  private final BoundedCache<IdAndTopic, Answers> failedLookups = new BoundedCache<>(CAPACITY);
  private final BoundedCache<String, LatestSchema> latestBySubject = new BoundedCache<>(CAPACITY);

  public SchemaCache(
      FallbackConverterConfig settings,
      boolean isKey,
      String neededBy,
      Map<SchemaType, SchemaParser> parsers) {
    this.settings = settings;
    this.parsers = parsers;
    client = new RegistryRestClient(settings, neededBy);
    subjectSuffix = isKey ? "-key" : "-value";
    missingTtlNanos = TimeUnit.SECONDS.toNanos(settings.getInt(RegistryConfigKeys.MISSING_TTL));
    int latestSeconds = settings.getInt(RegistryConfigKeys.LATEST_TTL);
    latestTtlNanos = latestSeconds < 0 ? NEVER_EXPIRES : TimeUnit.SECONDS.toNanos(latestSeconds);
  }

  public RegistryRestClient client() {
    return client;
  }

  public String subjectOf(String topic) {
    return topic + subjectSuffix;
  }

  /** A schema that is found comes from the parser for {@code type}. */
  public Lookup lookUpById(SchemaId id, String topic, SchemaType type) {
    IdAndTopic key = new IdAndTopic(id, topic);
    Answers answers = answersById.get(key);
    if (answers == null) {
      answers = failedLookups.get(key);
      if (answers == null || System.nanoTime() - answers.fetchedAtNanos >= missingTtlNanos) {
        answers = fetchAndCache(key);
      }
    }
    return Objects.requireNonNull(answers.byType.get(type));
  }

  private Answers fetchAndCache(IdAndTopic key) {
    String subject = subjectOf(key.topic);
    JsonNode entry = client.fetchById(key.id, subject);
    if (entry == null) {
      LOG.debug("Schema id {} cannot be used for topic {} (unknown-schema-id)", key.id, key.topic);
      Lookup unknown =
          new Refused("unknown-schema-id", "the registry has no schema with id " + key.id);
      Answers answers = Answers.of(type -> unknown);
      failedLookups.put(key, answers);
      return answers;
    }
    String name = "schema " + key.id;
    SchemaType actual = SchemaType.named(typeNameOf(entry));
    Lookup parsed = parse(entry, name, subject);
    if (parsed instanceof Refused refused) {
      LOG.debug(
          "Schema id {} cannot be used for topic {} ({})",
          key.id,
          key.topic,
          refused.refusal.code());
    } else {
      LOG.debug("Fetched schema {} from the registry for topic {}", key.id, key.topic);
    }
    Answers answers = Answers.of(type -> type == actual ? parsed : wrongType(entry, name, type));
    // A registered schema's type never changes, so a type that has no parser is final too.
    boolean isFinal = parsed instanceof Found || parserFor(entry) == null;
    (isFinal ? answersById : failedLookups).put(key, answers);
    return answers;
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
      fresh = new LatestSchema(cached.id, cached.schema, System.nanoTime(), e);
    }
    latestBySubject.put(subject, fresh);
    return fresh;
  }

  /** Whether {@code latest.cache.ttl.sec} has passed since this {@link System#nanoTime}. */
  public boolean isLatestDueForRefresh(long fetchedAtNanos) {
    return System.nanoTime() - fetchedAtNanos > latestTtlNanos;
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
      throw unusableSubject(subject, refused.refusal.reason());
    }
    if (cached == null || !cached.id.equals(id)) {
      LOG.debug("The latest schema of subject {} has id {}", subject, id);
    }
    return new LatestSchema(id, ((Found) lookup).schema, System.nanoTime(), null);
  }

  private static RegistryUnavailableException unusableSubject(String subject, String reason) {
    return new RegistryUnavailableException(
        "422", "Subject '" + subject + "' cannot be used: " + reason, null);
  }

  private static String typeNameOf(JsonNode entry) {
    return entry.path("schemaType").asText(SchemaType.AVRO.name());
  }

  private @Nullable SchemaParser parserFor(JsonNode entry) {
    SchemaType type = SchemaType.named(typeNameOf(entry));
    return type == null ? null : parsers.get(type);
  }

  private Lookup parse(JsonNode entry, String name, String subject) {
    SchemaParser parser = parserFor(entry);
    if (parser == null) {
      return wrongType(entry, name, SchemaType.AVRO);
    }
    try {
      return new Found(parser.parse(RegisteredSchema.complete(client, entry, subject)));
    } catch (RegistryUnavailableException e) {
      throw e;
    } catch (RuntimeException | StackOverflowError e) {
      // A StackOverflowError comes from an Avro record type that has a required field of that same
      // type. Mapping such a type to a Connect schema recurses without end.
      String reason = e instanceof StackOverflowError ? "it is nested without end" : e.getMessage();
      return new Refused("unusable-schema", name + " cannot be used: " + reason);
    }
  }

  private Refused wrongType(JsonNode entry, String name, SchemaType wanted) {
    SchemaType actual = SchemaType.named(typeNameOf(entry));
    String reason = name + " is of type " + typeNameOf(entry) + ", not " + wanted.displayName;
    if (actual != null && settings.hasBuiltInFormat(actual.format)) {
      // The record is another format's, and that format's refusal gives the error its code.
      return new Refused(Refusal.unknownFormat(reason));
    }
    return new Refused(
        "not-" + wanted.format,
        reason
            + "; add "
            + (actual == null ? "a converter for it" : actual.format)
            + " to formats");
  }
}
