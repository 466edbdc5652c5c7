package io.sidetrack.connect.testplugins;

import java.util.Map;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.storage.StringConverter;

/** Reads text keys, and tells a {@link Tally} of the first, so that a clock can skip start-up. */
public final class StartSignalConverter extends StringConverter {
  private Tally waiting;

  @Override
  public void configure(Map<String, ?> config, boolean isKey) {
    super.configure(config, isKey);
    waiting = Tally.of(config);
  }

  @Override
  public SchemaAndValue toConnectData(String topic, byte[] bytes) {
    if (waiting != null) {
      waiting.set(Tally.Slot.STARTED, 1);
      waiting = null;
    }
    return super.toConnectData(topic, bytes);
  }
}
