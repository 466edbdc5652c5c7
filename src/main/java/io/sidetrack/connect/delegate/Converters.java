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

/** The delegate's key, value and header converters. */
final class Converters implements AutoCloseable {
  private static final String FALLBACK = "io.sidetrack.connect.FallbackConverter";

  final Converter key;
  final Converter value;
  final HeaderConverter header;
  private final List<Object> opened = new ArrayList<>();

  Converters(Section delegate, Plugins plugins) {
    try {
      key = load(delegate, "key.converter", plugins);
      value = load(delegate, "value.converter", plugins);
      header = loadForHeaders(delegate, "header.converter", plugins);
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  private Converter load(Section delegate, String name, Plugins plugins) {
    Converter converter = plugins.create(delegate.key(name), delegate.get(name), Converter.class);
    opened.add(converter);
    Section own = delegate.below(name);
    Configuring.run(
        delegate.key(name),
        own,
        converter,
        converter::config,
        () -> converter.configure(own.settings(), name.startsWith("key")));
    return converter;
  }

  private HeaderConverter loadForHeaders(Section delegate, String name, Plugins plugins) {
    String type = requireNonNullElse(delegate.get(name), SimpleHeaderConverter.class.getName());
    HeaderConverter converter = plugins.create(delegate.key(name), type, HeaderConverter.class);
    opened.add(converter);
    Section own = delegate.below(name);
    Map<String, String> settings = own.settings();
    settings.put(ConverterConfig.TYPE_CONFIG, ConverterType.HEADER.getName());
    Configuring.run(
        delegate.key(name), own, converter, converter::config, () -> converter.configure(settings));
    return converter;
  }

  static SchemaAndValue read(
      Converter converter, String topic, Headers headers, byte @Nullable [] bytes) {
    ClassLoader before = Plugins.enter(converter.getClass());
    try {
      return requireNonNullElse(
          converter.toConnectData(topic, headers, bytes), SchemaAndValue.NULL);
    } finally {
      Plugins.leave(before);
    }
  }

  ConnectHeaders read(String topic, Headers headers) {
    ConnectHeaders converted = new ConnectHeaders();
    ClassLoader before = Plugins.enter(header.getClass());
    try {
      for (Header raw : headers) {
        converted.add(raw.key(), header.toConnectHeader(topic, raw.key(), raw.value()));
      }
    } finally {
      Plugins.leave(before);
    }
    return converted;
  }

  /** How many keys and values each format of a fallback converter has read. */
  Map<String, Long> formatsRead() {
    Map<String, Long> total = new TreeMap<>();
    for (Converter converter : List.of(key, value)) {
      if (converter.getClass().getName().equals(FALLBACK)) {
        formatsRead(converter).forEach((format, count) -> total.merge(format, count, Long::sum));
      }
    }
    return total;
  }

  /** By reflection: with two versions installed, the converter may come from the other one. */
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
    opened.forEach(Plugins::close);
    opened.clear();
  }
}
