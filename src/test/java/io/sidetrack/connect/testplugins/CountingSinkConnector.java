package io.sidetrack.connect.testplugins;

import java.sql.SQLException;
import java.util.Collection;
import java.util.Map;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;

/** Does nothing with records but count them in a {@link Tally}. */
public final class CountingSinkConnector extends SimpleSinkConnector {
  /** Microseconds to sleep for each record, as a sink does that waits for a remote system. */
  public static final String WAIT = "wait.micros";

  @Override
  public Class<? extends Task> taskClass() {
    return CountingTask.class;
  }

  public static final class CountingTask extends SinkTask {
    private Tally tally;
    private long waitMicros;

    @Override
    public String version() {
      return "1";
    }

    @Override
    public void start(Map<String, String> config) {
      tally = Tally.of(config);
      waitMicros = Long.parseLong(config.getOrDefault(WAIT, "0"));
    }

    @Override
    public void put(Collection<SinkRecord> records) {
      if (records.isEmpty()) {
        return;
      }
      long refusal = tally.get(Tally.Slot.OUTAGE);
      if (refusal == 0 && records.iterator().next().kafkaOffset() == 0) {
        refusal = tally.get(Tally.Slot.REFUSAL);
      }
      if (refusal != 0) {
        throw new ConnectException(new SQLException("Refused", "%05d".formatted(refusal)));
      }
      if (waitMicros > 0) {
        Utils.sleep(waitMicros * records.size() / 1000);
      }
      tally.set(Tally.Slot.ARRIVED, Tally.nowMicros());
      tally.add(Tally.Slot.RECORDS, records.size());
    }

    @Override
    public void stop() {}
  }
}
