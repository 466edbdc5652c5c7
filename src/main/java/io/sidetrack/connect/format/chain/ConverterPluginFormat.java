package io.sidetrack.connect.format.chain;

import io.sidetrack.connect.format.DecodedData;
import io.sidetrack.connect.format.PayloadFormat;
import io.sidetrack.connect.format.RegistryUnavailableException;
import io.sidetrack.connect.format.config.FallbackConverterConfig;
import io.sidetrack.connect.format.config.RegistryConfigKeys;
import io.sidetrack.connect.util.Cleanup;
import io.sidetrack.connect.util.ConfluentClientErrors;
import io.sidetrack.connect.util.Instances;
import java.io.InterruptedIOException;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.util.Map;
import java.util.function.Supplier;
import javax.net.ssl.SSLException;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.errors.RetriableException;
import org.apache.kafka.connect.storage.Converter;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A format that delegates to any Converter installed on the worker. It is configured under {@code
 * formats.<alias>.*}. If the converter throws while reading, this format returns a {@link Refusal},
 * so that the next format is tried. But if the exception or any of its causes shows an outage, this
 * format throws {@link RegistryUnavailableException}.
 */
final class ConverterPluginFormat implements PayloadFormat {
  private static final Logger LOG = LoggerFactory.getLogger(ConverterPluginFormat.class);
  private static final int MAX_CAUSES = 20;

  private final String alias;
  private final boolean usesRegistry;
  private final Converter converter;

  ConverterPluginFormat(String alias, FallbackConverterConfig settings, boolean isKey) {
    this.alias = alias;
    String prefix = FallbackConverterConfig.FORMATS + "." + alias + ".";
    Map<String, Object> converterSettings = settings.originalsWithPrefix(prefix);
    Object type = converterSettings.remove("type");
    if (type == null) {
      throw new ConfigException(
          FallbackConverterConfig.FORMATS,
          alias,
          "is not avro, json-schema, json, string or bytes; for an alias, set "
              + prefix
              + "type to a Converter class");
    }
    usesRegistry = converterSettings.containsKey(RegistryConfigKeys.URL);
    converter = instantiate(prefix + "type", type.toString().strip());
    withConverterClassLoader(
        () -> {
          converter.configure(converterSettings, isKey);
          return converter;
        });
  }

  private static Converter instantiate(String key, String type) {
    try {
      // A plugin's class loader also finds the worker's other plugins, by class name or by alias.
      Class<?> found = ConverterPluginFormat.class.getClassLoader().loadClass(type);
      return withClassLoader(
          found.getClassLoader(), () -> Instances.create(found.asSubclass(Converter.class)));
    } catch (ClassNotFoundException | ClassCastException e) {
      throw new ConfigException(key, type, "no such Converter is installed");
    }
  }

  @Override
  public boolean needsSchemaId() {
    return usesRegistry;
  }

  @Override
  public ReadResult read(String topic, Headers headers, byte[] bytes) {
    try {
      SchemaAndValue data =
          withConverterClassLoader(() -> converter.toConnectData(topic, headers, bytes));
      if (bytes.length == 0 && (data == null || data.value() == null)) {
        return Refusal.unknownFormat("it would turn an empty value into a delete");
      }
      return new DecodedData(data == null ? SchemaAndValue.NULL : data, alias);
    } catch (RuntimeException e) {
      Throwable root = e;
      Throwable cause = e;
      for (int i = 0; cause != null && i < MAX_CAUSES; i++) {
        String code = outageCode(cause);
        if (code != null) {
          LOG.debug(
              "Format {} failed for topic {} with {}, which means an outage ({}). No later format is tried",
              alias,
              topic,
              cause.getClass().getName(),
              code);
          throw new RegistryUnavailableException(
              code, "The converter '" + alias + "' cannot work now: " + cause, e);
        }
        root = cause;
        cause = cause.getCause();
      }
      return new Refusal("malformed", root.getClass().getSimpleName() + ": " + root.getMessage());
    }
  }

  /**
   * Returns an error code if this exception shows an outage, or null if it does not. The caller
   * passes each exception of the cause chain, because Confluent's converters throw a DataException
   * both for an outage and for a bad record.
   */
  private @Nullable String outageCode(Throwable cause) {
    if (ConfluentClientErrors.isFailedRequest(cause, converter.getClass().getName())) {
      Integer status = ConfluentClientErrors.statusOf(cause);
      return status == null ? "unreachable" : status.toString();
    }
    boolean isOutage =
        cause instanceof RetriableException
            || cause instanceof org.apache.kafka.common.errors.RetriableException
            || cause instanceof AuthenticationException
            || cause instanceof AuthorizationException
            || cause instanceof ConfigException
            || cause instanceof SocketException
            || cause instanceof InterruptedIOException
            || cause instanceof UnknownHostException
            || cause instanceof SSLException;
    return isOutage ? "unreachable" : null;
  }

  @Override
  public byte[] write(String topic, Headers headers, SchemaAndValue data) {
    return withConverterClassLoader(
        () -> converter.fromConnectData(topic, headers, data.schema(), data.value()));
  }

  @Override
  public void close() {
    if (converter instanceof AutoCloseable closeable) {
      withConverterClassLoader(
          () -> {
            Cleanup.closeQuietly(closeable, "converter " + alias);
            return converter;
          });
    }
  }

  private <T> T withConverterClassLoader(Supplier<T> call) {
    return withClassLoader(converter.getClass().getClassLoader(), call);
  }

  private static <T> T withClassLoader(ClassLoader loader, Supplier<T> call) {
    Thread thread = Thread.currentThread();
    ClassLoader previous = thread.getContextClassLoader();
    thread.setContextClassLoader(loader);
    try {
      return call.get();
    } finally {
      thread.setContextClassLoader(previous);
    }
  }
}
