package io.sidetrack.connect.format.json;

import com.fasterxml.jackson.core.JsonProcessingException;
import io.sidetrack.connect.format.BoundedCache;
import io.sidetrack.connect.format.RegistryUnavailableException;
import io.sidetrack.connect.format.avro.MappedAvroSchema;
import io.sidetrack.connect.format.config.FallbackConverterConfig;
import io.sidetrack.connect.format.registry.SchemaCache;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The Avro schema that {@code json.schema.file} names. Thread-safe. */
final class FileSchema {
  private static final Logger LOG = LoggerFactory.getLogger(FileSchema.class);

  private record Match(MappedAvroSchema schema, long fetchedAtNanos) {}

  private final MappedAvroSchema fileSchema;
  private final @Nullable SchemaCache schemaCache;
  private final BoundedCache<String, Match> matchesByTopic = new BoundedCache<>(10_000);

  FileSchema(String file, @Nullable SchemaCache schemaCache) {
    this.fileSchema = load(file);
    this.schemaCache = schemaCache;
  }

  private static MappedAvroSchema load(String file) {
    try (InputStream in = Files.newInputStream(Path.of(file))) {
      return new MappedAvroSchema(
          MappedAvroSchema.newLenientParser().setValidateDefaults(true).parse(in), null);
    } catch (IOException e) {
      throw new ConfigException(
          FallbackConverterConfig.JSON_SCHEMA_FILE,
          file,
          "cannot be read (" + e.getClass().getSimpleName() + ")");
    } catch (RuntimeException | StackOverflowError e) {
      String fault =
          e.getCause() instanceof JsonProcessingException syntax
              ? syntax.getOriginalMessage()
                  + JsonPayloadReader.describePosition(syntax.getLocation())
              : e.getMessage();
      throw new ConfigException(
          FallbackConverterConfig.JSON_SCHEMA_FILE, file, "is not a usable Avro schema: " + fault);
    }
  }

  /**
   * Returns the registry's copy of the schema, if that copy is the latest schema of the topic's
   * subject. Otherwise returns the file's schema. It also does that if the registry is unavailable,
   * so no record fails. Once found, the registry's copy stays cached for the topic.
   *
   * <p>The registry's copy is preferred because only it has a version number, so it gives JSON
   * records the same Connect schema as the topic's Avro records. That matters because sinks end a
   * batch at each change of schema.
   */
  MappedAvroSchema forTopic(String topic) {
    if (schemaCache == null) {
      return fileSchema;
    }
    Match match = matchesByTopic.get(topic);
    if (match == null
        || (match.schema == fileSchema
            && schemaCache.isLatestDueForRefresh(match.fetchedAtNanos))) {
      match = new Match(fetchRegisteredCopy(schemaCache, topic), System.nanoTime());
      matchesByTopic.put(topic, match);
    }
    return match.schema;
  }

  private MappedAvroSchema fetchRegisteredCopy(SchemaCache cache, String topic) {
    String subject = cache.subjectOf(topic);
    try {
      if (cache.latestSchema(subject).schema() instanceof MappedAvroSchema registered
          && registered.hasSameTextAs(fileSchema)) {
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
}
