package io.sidetrack.connect.format;

import io.sidetrack.connect.format.Format.Outcome;
import io.sidetrack.connect.format.Format.Refusal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.concurrent.atomic.LongAdder;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/** Tries formats in order. An outage stops the search, since a later format would misread. */
public final class FormatChain implements AutoCloseable {
  private static final Refusal NO_ID = Refusal.foreign("no schema id in front or in a header");
  private static final Refusal HAS_ID = Refusal.foreign("it carries a schema id");

  /** A format; {@code text} ones must not take a record that names a registered schema. */
  private record Link(String name, Format format, boolean text, boolean needsId, LongAdder reads) {}

  private final Link[] links;
  private final boolean isKey;
  private final boolean expectsIds;

  public static FormatChain of(Map<String, ?> config, boolean isKey) {
    FormatSettings settings = new FormatSettings(config);
    return new FormatChain(settings, isKey, registryIfNeeded(settings, isKey), false);
  }

  FormatChain(
      FormatSettings settings, boolean isKey, @Nullable Registry registry, boolean asWritten) {
    this.isKey = isKey;
    List<Link> built = new ArrayList<>();
    for (String name : settings.formats()) {
      Format format;
      if (name.equals("avro") && registry != null) {
        format = new AvroFormat(settings, registry, isKey, asWritten);
      } else {
        format =
            switch (name) {
              case "json" -> new JsonFormat(settings, registry, asWritten);
              case "string" -> RawFormat.STRING;
              case "bytes" -> RawFormat.BYTES;
              default -> new PluginFormat(name, settings, isKey);
            };
      }
      boolean text = name.equals("json") || name.equals("string");
      built.add(new Link(name, format, text, format.needsId(), new LongAdder()));
    }
    links = built.toArray(Link[]::new);
    expectsIds = built.stream().anyMatch(Link::needsId);
  }

  static @Nullable Registry registryIfNeeded(FormatSettings settings, boolean isKey) {
    if (settings.formats().contains("avro")) {
      return new Registry(settings, isKey, "the format avro");
    }
    return settings.text(FormatSettings.SUBJECT) == null
        ? null
        : new Registry(settings, isKey, FormatSettings.SUBJECT);
  }

  /**
   * Decodes a key or value.
   *
   * @throws UndecodableException naming each format and why it refused
   * @throws RegistryUnavailableException if the same bytes may be read later
   */
  public Decoded read(String topic, Headers headers, byte @Nullable [] bytes) {
    if (bytes == null) {
      return Decoded.NULL;
    }
    boolean hasId =
        expectsIds && (SchemaId.hasMagicByte(bytes) || SchemaId.header(headers, isKey) != null);
    Refusal[] refusals = new Refusal[links.length];
    for (int i = 0; i < links.length; i++) {
      Link link = links[i];
      if (hasId ? link.text : link.needsId) {
        continue;
      }
      Outcome outcome = attempt(link, topic, headers, bytes);
      if (outcome instanceof Decoded decoded) {
        link.reads.increment();
        return decoded;
      }
      refusals[i] = (Refusal) outcome;
    }
    Arrays.setAll(refusals, i -> Objects.requireNonNullElse(refusals[i], hasId ? HAS_ID : NO_ID));
    throw undecodable(topic, bytes, refusals);
  }

  private static Outcome attempt(Link link, String topic, Headers headers, byte[] bytes) {
    try {
      return link.format.read(topic, headers, bytes);
    } catch (MisfitException e) {
      return new Refusal(e.code(), e.getMessage());
    } catch (DataException e) {
      // Connect's own check of a Struct, when a schema's name contradicts its type.
      return new Refusal("schema-mismatch", String.valueOf(e.getMessage()));
    }
  }

  private UndecodableException undecodable(String topic, byte[] bytes, Refusal[] refusals) {
    String code = bytes.length == 0 ? "empty" : Refusal.UNKNOWN_FORMAT;
    String what = (bytes.length == 0 ? "empty " : "") + (isKey ? "key" : "value");
    StringJoiner message =
        new StringJoiner(
            "; ", "Cannot read the " + what + " of a record in topic " + topic + ". ", "");
    for (int i = 0; i < links.length; i++) {
      message.add(links[i].name + ": " + refusals[i].reason());
      code = code.equals(Refusal.UNKNOWN_FORMAT) ? refusals[i].code() : code;
    }
    return new UndecodableException(code, message.toString());
  }

  /** Encodes in the first format. A null value stays a tombstone. */
  public byte @Nullable [] write(String topic, Headers headers, SchemaAndValue data) {
    return data.value() == null ? null : links[0].format.write(topic, headers, data);
  }

  /** Encodes in the format that read {@code original}, or in the first if that had no bytes. */
  byte @Nullable [] rewrite(String topic, Headers headers, Decoded original, SchemaAndValue data) {
    for (Link link : links) {
      if (link.name.equals(original.format()) && data.value() != null) {
        return link.format.rewrite(topic, headers, original, data);
      }
    }
    return write(topic, headers, data);
  }

  /** How many records each format has read. Safe to call from any thread. */
  public Map<String, Long> formatsRead() {
    Map<String, Long> counts = new LinkedHashMap<>();
    for (Link link : links) {
      counts.put(link.name, link.reads.sum());
    }
    return counts;
  }

  @Override
  public void close() {
    for (Link link : links) {
      link.format.close();
    }
  }
}
