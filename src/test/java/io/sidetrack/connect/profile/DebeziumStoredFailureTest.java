package io.sidetrack.connect.profile;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.BatchUpdateException;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Map;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** When the failure is left alone. {@code ConnectionPoolIT} clears that of the real task. */
class DebeziumStoredFailureTest {
  private static final class FailedTask extends SinkTask {
    private String version;
    private Throwable previousPutException;

    @Override
    public String version() {
      return version;
    }

    @Override
    public void start(Map<String, String> config) {}

    @Override
    public void put(Collection<SinkRecord> records) {}

    @Override
    public void stop() {}
  }

  @ParameterizedTest
  @CsvSource({
    "3.5.0.Final, true, true",
    "3.5.0.Final, false, false",
    "3.4.3.Final, true, false",
    "3.50.0.Final, true, false"
  })
  void onlyARefusedBatchOfAKnownVersionIsCleared(String version, boolean ofBatch, boolean cleared) {
    FailedTask task = new FailedTask();
    task.version = version;
    task.previousPutException =
        new ConnectException(ofBatch ? new BatchUpdateException() : new SQLException());

    new DebeziumJdbcProfile().clearStoredFailure(task);

    assertThat(task.previousPutException == null).isEqualTo(cleared);
  }
}
