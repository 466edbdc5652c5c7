package io.sidetrack.connect.testplugins;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.storage.StringConverter;

/**
 * Reads text keys, and adds each to a file, so that a test can count how often a record is read.
 */
public final class KeyLoggingConverter extends StringConverter {
  /** The setting that names the file. */
  public static final String FILE = "log.file";

  private Path file;

  @Override
  public void configure(Map<String, ?> config, boolean isKey) {
    super.configure(config, isKey);
    file = Path.of((String) config.get(FILE));
  }

  @Override
  public SchemaAndValue toConnectData(String topic, byte[] bytes) {
    SchemaAndValue key = super.toConnectData(topic, bytes);
    try {
      Files.writeString(file, key.value() + "\n", CREATE, APPEND);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return key;
  }
}
