package io.sidetrack.connect.bench;

import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.testplugins.CountingSinkConnector;
import io.sidetrack.connect.testplugins.Tally;
import java.util.Map;

/** A sink that only counts. */
final class CountingTarget implements Target {
  private static final int CHECK_VIOLATION = 23514;

  private final Tally tally = new Tally(Folders.scratch("tally").resolve("sink"));

  @Override
  public String name() {
    return "A sink that does nothing";
  }

  @Override
  public Map<String, String> prepare(String topic) {
    tally.set(Tally.Slot.RECORDS, 0);
    Map<String, String> config =
        ConnectorConfigs.sink(CountingSinkConnector.class.getName(), topic);
    config.put(Tally.FILE, tally.file());
    return config;
  }

  @Override
  public boolean hasAtLeast(long rows) {
    return rows() >= rows;
  }

  @Override
  public long rows() {
    return tally.get(Tally.Slot.RECORDS);
  }

  /** When the last batch came, in {@link Tally#nowMicros}. */
  long arrivedAt() {
    return tally.get(Tally.Slot.ARRIVED);
  }

  @Override
  public void refuseFirst(boolean refuse) {
    tally.set(Tally.Slot.REFUSAL, refuse ? CHECK_VIOLATION : 0);
  }

  /** Fails every batch with this SQLState, or with 0 ends that. */
  void failWith(int sqlState) {
    tally.set(Tally.Slot.OUTAGE, sqlState);
  }
}
