package io.sidetrack.connect.testplugins;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HexFormat;
import java.util.Map;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.header.Header;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Appends each batch of raw records to {@code file}, after {@code delay.ms}. It refuses the whole
 * batch, naming no culprit, if a record in it has a {@code fail} header.
 */
public final class PickySinkConnector extends SimpleSinkConnector {
  public static final String FAIL = "fail";
  public static final String WITH_SQL_STATE = "23514";
  public static final String WITH_NULL_POINTER = "null pointer";
  public static final String WITH_NO_MESSAGE = "no message";
  public static final String BATCH_LOGGED = "Got a batch";

  @Override
  public Class<? extends Task> taskClass() {
    return PickyTask.class;
  }

  /** How the file shows a key, a value or a header's value. */
  public static String hex(Object bytes) {
    return bytes == null ? "null" : "0x" + HexFormat.of().formatHex((byte[]) bytes);
  }

  public static final class PickyTask extends SinkTask {
    private static final Logger LOG = LoggerFactory.getLogger(PickyTask.class);

    private Path file;
    private long delayMs;

    @Override
    public String version() {
      return "1";
    }

    @Override
    public void start(Map<String, String> config) {
      file = Path.of(config.get("file"));
      delayMs = Long.parseLong(config.getOrDefault("delay.ms", "0"));
    }

    @Override
    public void put(Collection<SinkRecord> records) {
      if (records.isEmpty()) {
        return;
      }
      LOG.info("{} of {}", BATCH_LOGGED, records.size());
      Utils.sleep(delayMs);
      records.forEach(PickyTask::check);
      try {
        Files.write(file, records.stream().map(PickyTask::line).toList(), CREATE, APPEND);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    private static void check(SinkRecord record) {
      Header fail = record.headers().lastWithName(FAIL);
      if (fail != null) {
        throw switch (new String((byte[]) fail.value(), UTF_8)) {
          case WITH_NULL_POINTER -> new NullPointerException();
          case WITH_NO_MESSAGE -> new ConnectException((String) null);
          default -> new ConnectException(new SQLException("Refused", WITH_SQL_STATE));
        };
      }
    }

    private static String line(SinkRecord record) {
      StringBuilder line = new StringBuilder(hex(record.key()) + " " + hex(record.value()));
      record.headers().forEach(h -> line.append(" " + h.key() + "=" + hex(h.value())));
      return line.toString();
    }

    @Override
    public void stop() {}
  }
}
