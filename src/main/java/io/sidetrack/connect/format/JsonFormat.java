package io.sidetrack.connect.format;

import com.fasterxml.jackson.core.JsonProcessingException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.jspecify.annotations.Nullable;

/** JSON: schemaless, in Kafka's envelope, or shaped to an Avro schema. */
final class JsonFormat implements Format {
  private static final Refusal NOT_JSON = Refusal.foreign("does not look like JSON");
  private static final long RECHECK_NANOS = TimeUnit.SECONDS.toNanos(5);

  private final Envelopes envelopes = new Envelopes();
  private final BoundedCache<String, String> subjects = new BoundedCache<>(10_000);
  private final boolean mayHaveEnvelope;
  private final boolean mustHaveEnvelope;
  private final boolean asWritten;
  private final Shaper.Options plain;
  private final Shaper.Options enveloped;
  private final @Nullable AvroSchema fileSchema;
  private final @Nullable String subject;
  private final @Nullable Registry registry;

  /** With {@code asWritten}, plain JSON is not shaped and its numbers keep every digit. */
  JsonFormat(FormatSettings settings, @Nullable Registry registry, boolean asWritten) {
    this.registry = registry;
    this.asWritten = asWritten;
    mayHaveEnvelope = !settings.is(FormatSettings.ENVELOPE, "never");
    mustHaveEnvelope = settings.is(FormatSettings.ENVELOPE, "always");
    boolean ignoreUnknown = settings.is(FormatSettings.UNKNOWN_FIELDS, "ignore");
    plain =
        new Shaper.Options(
            settings.limits(),
            ignoreUnknown,
            settings.is(FormatSettings.DECIMALS, "base64"),
            false);
    enveloped = new Shaper.Options(settings.limits(), ignoreUnknown, true, true);
    subject = asWritten ? null : settings.text(FormatSettings.SUBJECT);
    String file = asWritten ? null : settings.text(FormatSettings.FILE);
    if (subject != null && file != null) {
      throw new ConfigException(
          "Set only one of " + FormatSettings.SUBJECT + " and " + FormatSettings.FILE);
    }
    fileSchema = file == null ? null : load(file);
  }

  private static AvroSchema load(String file) {
    try (InputStream in = Files.newInputStream(Path.of(file))) {
      return new AvroSchema(AvroSchema.parser().setValidateDefaults(true).parse(in), null);
    } catch (IOException e) {
      throw new ConfigException(
          FormatSettings.FILE, file, "cannot be read (" + e.getClass().getSimpleName() + ")");
    } catch (RuntimeException | StackOverflowError e) {
      String fault =
          e.getCause() instanceof JsonProcessingException syntax
              ? syntax.getOriginalMessage() + JsonReader.position(syntax.getLocation())
              : e.getMessage();
      throw new ConfigException(FormatSettings.FILE, file, "is not a usable Avro schema: " + fault);
    }
  }

  @Override
  public Outcome read(String topic, Headers headers, byte[] bytes) {
    if (!JsonReader.looksLikeJson(bytes)) {
      return NOT_JSON;
    }
    Envelopes.Head head = envelopes.knownHead(bytes);
    if (head == null) {
      return readWhole(topic, bytes);
    }
    Object payload;
    try {
      payload = JsonReader.read(bytes, head.bytes().length, bytes.length - 1, plain.limits(), true);
    } catch (MisfitException e) {
      // More fields may follow the payload, and a fault's place is counted from the start.
      return readWhole(topic, bytes);
    }
    return unwrapped(payload, head.schema());
  }

  private Outcome readWhole(String topic, byte[] bytes) {
    // A schema needs the digits as written. Guess whether there is one, and rarely parse again.
    boolean alwaysExact = asWritten || subject != null || fileSchema != null;
    boolean exact = alwaysExact || Envelopes.startsLikeOne(bytes);
    Object json = JsonReader.read(bytes, plain.limits(), exact);
    boolean isEnvelope = mayHaveEnvelope && Envelopes.isOne(json);
    if (mustHaveEnvelope && !isEnvelope) {
      return new Refusal(
          "malformed", "has no envelope, and " + FormatSettings.ENVELOPE + " is always");
    }
    Object schemaJson = isEnvelope ? part(json, "schema") : null;
    if (!alwaysExact && exact != (schemaJson != null)) {
      json = JsonReader.read(bytes, plain.limits(), !exact);
    }
    Object payload = isEnvelope ? part(json, "payload") : json;
    if (schemaJson == null) {
      return new Decoded(shape(topic, payload), "json", null, isEnvelope);
    }
    Schema schema = envelopes.schema(schemaJson);
    envelopes.remember(bytes, schema);
    return unwrapped(payload, schema);
  }

  private Decoded unwrapped(@Nullable Object payload, Schema schema) {
    return new Decoded(
        new SchemaAndValue(schema, Shaper.fit(payload, schema, enveloped, Map.of())),
        "json",
        null,
        true);
  }

  private static @Nullable Object part(@Nullable Object envelope, String name) {
    return envelope instanceof Map<?, ?> map ? map.get(name) : null;
  }

  private SchemaAndValue shape(String topic, @Nullable Object json) {
    if (fileSchema != null) {
      return (registry == null ? fileSchema : registry.twinOf(fileSchema, topic)).fit(json, plain);
    } else if (subject == null || registry == null) {
      return new SchemaAndValue(null, json);
    }
    String name = subjects.get(topic);
    if (name == null) {
      name = subject.replace("${topic}", topic);
      subjects.put(topic, name);
    }
    Registry.Latest latest = registry.latest(name);
    try {
      return latest.schema().fit(json, plain);
    } catch (MisfitException e) {
      // The producer may have moved to a version that was registered since we asked.
      Registry.Latest fresh = registry.latest(name, RECHECK_NANOS);
      if (fresh.id().equals(latest.id())) {
        throw e;
      }
      return fresh.schema().fit(json, plain);
    }
  }

  @Override
  public byte[] write(String topic, Headers headers, SchemaAndValue data) {
    return write(data, mustHaveEnvelope);
  }

  private byte[] write(SchemaAndValue data, boolean inEnvelope) {
    return inEnvelope
        ? envelopes.wrap(data)
        : JsonWriter.write(
            data, plain.base64Decimals() ? JsonWriter.Style.WIRE_BASE64 : JsonWriter.Style.WIRE);
  }

  @Override
  public byte[] rewrite(String topic, Headers headers, Decoded original, SchemaAndValue data) {
    return write(data, original.enveloped());
  }
}
