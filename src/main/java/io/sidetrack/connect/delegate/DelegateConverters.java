package io.sidetrack.connect.delegate;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.header.ConnectHeaders;
import org.apache.kafka.connect.storage.Converter;
import org.apache.kafka.connect.storage.ConverterConfig;
import org.apache.kafka.connect.storage.ConverterType;
import org.apache.kafka.connect.storage.HeaderConverter;
import org.apache.kafka.connect.storage.SimpleHeaderConverter;
import org.jspecify.annotations.Nullable;

/** Loads, configures and calls the sink's key, value and header converters. */
final class DelegateConverters implements AutoCloseable {
  private static final String FALLBACK_CONVERTER_CLASS = "io.sidetrack.connect.FallbackConverter";

  final Converter key;
  final Converter value;
  final HeaderConverter header;
  private final List<Object> toClose = new ArrayList<>();

  DelegateConverters(PrefixedConfig delegateKeys, PluginLoader pluginLoader) {
    try {
      key = loadConverter(delegateKeys, "key.converter", pluginLoader);
      value = loadConverter(delegateKeys, "value.converter", pluginLoader);
      header = loadHeaderConverter(delegateKeys, "header.converter", pluginLoader);
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  private Converter loadConverter(
      PrefixedConfig delegateKeys, String name, PluginLoader pluginLoader) {
    Converter converter =
        pluginLoader.newInstance(
            delegateKeys.fullKey(name), delegateKeys.get(name), Converter.class);
    toClose.add(converter);
    PrefixedConfig converterKeys = delegateKeys.nested(name);
    PluginConfigurer.configure(
        delegateKeys.fullKey(name),
        converterKeys,
        converter,
        converter::config,
        () -> converter.configure(converterKeys.withoutPrefix(), name.startsWith("key")));
    return converter;
  }

  private HeaderConverter loadHeaderConverter(
      PrefixedConfig delegateKeys, String name, PluginLoader pluginLoader) {
    String type = requireNonNullElse(delegateKeys.get(name), SimpleHeaderConverter.class.getName());
    HeaderConverter converter =
        pluginLoader.newInstance(delegateKeys.fullKey(name), type, HeaderConverter.class);
    toClose.add(converter);
    PrefixedConfig converterKeys = delegateKeys.nested(name);
    Map<String, String> settings = converterKeys.withoutPrefix();
    settings.put(ConverterConfig.TYPE_CONFIG, ConverterType.HEADER.getName());
    PluginConfigurer.configure(
        delegateKeys.fullKey(name),
        converterKeys,
        converter,
        converter::config,
        () -> converter.configure(settings));
    return converter;
  }

  static SchemaAndValue toConnectData(
      Converter converter, String topic, Headers headers, byte @Nullable [] bytes) {
    ClassLoader before = PluginLoader.switchContextClassLoader(converter.getClass());
    try {
      return requireNonNullElse(
          converter.toConnectData(topic, headers, bytes), SchemaAndValue.NULL);
    } finally {
      PluginLoader.restoreContextClassLoader(before);
    }
  }

  ConnectHeaders toConnectHeaders(String topic, Headers headers) {
    ConnectHeaders converted = new ConnectHeaders();
    ClassLoader before = PluginLoader.switchContextClassLoader(header.getClass());
    try {
      for (Header raw : headers) {
        converted.add(raw.key(), header.toConnectHeader(topic, raw.key(), raw.value()));
      }
    } finally {
      PluginLoader.restoreContextClassLoader(before);
    }
    return converted;
  }

  /** How many keys and values each format of a {@code FallbackConverter} has read. */
  Map<String, Long> formatsRead() {
    Map<String, Long> total = new TreeMap<>();
    for (Converter converter : List.of(key, value)) {
      if (converter.getClass().getName().equals(FALLBACK_CONVERTER_CLASS)) {
        formatsRead(converter).forEach((format, count) -> total.merge(format, count, Long::sum));
      }
    }
    return total;
  }

  /**
   * Uses reflection, because a worker can have two versions of Sidetrack installed, and the
   * converter may then come from the other version's class loader.
   */
  @SuppressWarnings("unchecked")
  private static Map<String, Long> formatsRead(Converter fallback) {
    try {
      return (Map<String, Long>) fallback.getClass().getMethod("formatsRead").invoke(fallback);
    } catch (ReflectiveOperationException e) {
      throw new ConnectException(e);
    }
  }

  @Override
  public void close() {
    toClose.forEach(PluginLoader::closeQuietly);
    toClose.clear();
  }
}
