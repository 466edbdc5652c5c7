package io.sidetrack.connect.testplugins;

import static java.nio.file.StandardOpenOption.APPEND;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;

/**
 * Appends text values to {@code file}, and refuses those that end in "bad". The file is down while
 * it does not exist. Each {@code fault} is one that no wrapper can mend, and that the conformance
 * suite must therefore find.
 */
public final class FaultySinkConnector extends SimpleSinkConnector {
  public enum Fault {
    NONE,
    DROPS_GOOD_RECORDS,
    SWALLOWS_BAD_RECORDS,
    TAKES_BAD_RECORDS,
    CALLS_AN_OUTAGE_BAD_DATA,
    /** It skips offsets below the highest that any of its tasks wrote, and never seeks. */
    SKIPS_OLD_OFFSETS,
    REVERSES_BATCHES
  }

  @Override
  public Class<? extends Task> taskClass() {
    return FaultyTask.class;
  }

  public static final class FaultyTask extends SinkTask {
    private static final Map<String, Long> HIGHEST_OFFSETS = new ConcurrentHashMap<>();

    private Path file;
    private Fault fault;

    @Override
    public String version() {
      return "1";
    }

    @Override
    public void start(Map<String, String> config) {
      file = Path.of(config.get("file"));
      fault = Fault.valueOf(config.get("fault"));
    }

    @Override
    public void put(Collection<SinkRecord> records) {
      if (records.isEmpty()) {
        return;
      }
      if (!Files.exists(file)) {
        throw error(fault == Fault.CALLS_AN_OUTAGE_BAD_DATA ? "22000" : "08001");
      }
      if (fault != Fault.SWALLOWS_BAD_RECORDS
          && fault != Fault.TAKES_BAD_RECORDS
          && records.stream().anyMatch(FaultyTask::isBad)) {
        throw error("23514");
      }
      List<String> lines = new ArrayList<>();
      records.stream().filter(this::writes).forEach(record -> lines.add((String) record.value()));
      if (fault == Fault.REVERSES_BATCHES) {
        Collections.reverse(lines);
      }
      try {
        Files.write(file, lines, APPEND);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    private boolean writes(SinkRecord record) {
      long offset = record.kafkaOffset();
      return switch (fault) {
        case DROPS_GOOD_RECORDS -> offset != 7;
        case SWALLOWS_BAD_RECORDS -> !isBad(record);
        case SKIPS_OLD_OFFSETS ->
            HIGHEST_OFFSETS.merge(record.topic() + record.kafkaPartition(), offset, Math::max)
                == offset;
        default -> true;
      };
    }

    private static boolean isBad(SinkRecord record) {
      return ((String) record.value()).endsWith("bad");
    }

    private static ConnectException error(String sqlState) {
      return new ConnectException(new SQLException("Refused", sqlState));
    }

    @Override
    public void stop() {}
  }
}
