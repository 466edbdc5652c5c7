package io.sidetrack.connect;

import io.sidetrack.connect.format.chain.FormatChain;
import io.sidetrack.connect.format.config.FallbackConverterConfig;
import io.sidetrack.connect.util.KafkaHeaders;
import io.sidetrack.connect.version.Version;
import java.io.Closeable;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.connect.components.Versioned;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.storage.Converter;
import org.jspecify.annotations.Nullable;

/**
 * A converter for topics that mix Avro, JSON and other formats. It reads each key or value in the
 * first of its {@code formats} that fits, and writes in the first format of that list.
 */
public final class FallbackConverter implements Converter, Versioned, Closeable {
  public static final ConfigDef CONFIG_DEF = FallbackConverterConfig.CONFIG_DEF;

  private volatile @Nullable FormatChain chain;

  @Override
  public void configure(Map<String, ?> settings, boolean isKey) {
    close();
    chain = FormatChain.of(settings, isKey);
  }

  @Override
  public SchemaAndValue toConnectData(String topic, byte @Nullable [] bytes) {
    return toConnectData(topic, null, bytes);
  }

  @Override
  public SchemaAndValue toConnectData(
      String topic, @Nullable Headers headers, byte @Nullable [] bytes) {
    return chain().read(topic, headers == null ? KafkaHeaders.empty() : headers, bytes).data();
  }

  @Override
  public byte @Nullable [] fromConnectData(
      String topic, @Nullable Schema schema, @Nullable Object value) {
    return fromConnectData(topic, null, schema, value);
  }

  @Override
  public byte @Nullable [] fromConnectData(
      String topic, @Nullable Headers headers, @Nullable Schema schema, @Nullable Object value) {
    return chain()
        .write(
            topic,
            headers == null ? KafkaHeaders.empty() : headers,
            new SchemaAndValue(schema, value));
  }

  /**
   * How many keys or values each format has read. It is cheap, and safe to call from any thread.
   * {@code DelegateConverters} calls it by reflection, so its name must not change.
   */
  public Map<String, Long> formatsRead() {
    FormatChain configured = chain;
    return configured == null ? Map.of() : configured.formatsRead();
  }

  @Override
  public ConfigDef config() {
    return CONFIG_DEF;
  }

  @Override
  public String version() {
    return Version.CURRENT;
  }

  @Override
  public void close() {
    FormatChain configured = chain;
    if (configured != null) {
      configured.close();
    }
  }

  private FormatChain chain() {
    return Objects.requireNonNull(chain, "configure() has not been called");
  }
}
