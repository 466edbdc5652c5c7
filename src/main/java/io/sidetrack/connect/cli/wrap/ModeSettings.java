package io.sidetrack.connect.cli.wrap;

import io.sidetrack.connect.delivery.port.DeliveryMode;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.profile.BufferedProfile;
import io.sidetrack.connect.sinkconfig.ModeCheck;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigException;

/** Gives a config the settings of {@code sidetrack.mode=buffered}, and says what they mean. */
final class ModeSettings {

  private static final String WORKER_CONSUMER = "consumer.";

  private ModeSettings() {}

  /** Leaves the user's own choice of mode or ordering, which {@link #requireSuitable} judges. */
  static void chooseBuffered(BufferedProfile sink, Map<String, String> plain, List<String> notes) {
    if (ConnectorKeys.value(plain, ConnectorKeys.NAME).isEmpty()
        && ConnectorKeys.value(plain, ConnectorKeys.TOPIC_PREFIX).isEmpty()) {
      throw new ConfigException(
          "This sink needs a replay topic, which is named after the connector. Add --name NAME.");
    }
    plain.putIfAbsent(DeliveryMode.KEY, DeliveryMode.BUFFERED.toString());
    plain.putIfAbsent(ConnectorKeys.ORDERING, Ordering.NONE.toString());
    notes.add(
        "Set sidetrack.mode=buffered and sidetrack.ordering=none, because the sink keeps its own"
            + " offsets. See docs/buffered.md.");
    notes.add(
        "The buffered mode gives up key order: a retried or replayed record reaches the sink after"
            + " later records of its key, and with a new partition and offset. Retries, replays and"
            + " discards also wait for the sink's next commit.");
    if (!sink.hasBeenRun()) {
      notes.add(
          "Warning: this sink has not been run under Sidetrack. It has only been modelled from its"
              + " source, so try it first on data that you can spare.");
    }
  }

  /**
   * Throws for the first setting that the connector would refuse. The worker's consumer settings
   * count too, since the connector cannot see them.
   */
  static void requireSuitable(Map<String, String> wrapped, WorkerSettings worker) {
    Map<String, String> effective = new HashMap<>(wrapped);
    worker
        .settings()
        .forEach(
            (key, value) -> {
              if (key.startsWith(WORKER_CONSUMER)) {
                effective.putIfAbsent(
                    ConnectorKeys.CONSUMER_OVERRIDE + key.substring(WORKER_CONSUMER.length()),
                    value);
              }
            });
    ModeCheck.findMistakes(effective)
        .forEach(
            (key, advice) -> {
              throw new ConfigException(describe(key, advice, wrapped));
            });
  }

  private static String describe(String key, String advice, Map<String, String> wrapped) {
    if (key.equals(ConnectorKeys.ALLOW_UNTESTED)) {
      return advice + " The option --allow-untested sets it.";
    }
    if (key.startsWith(ConnectorKeys.CONSUMER_OVERRIDE) && !wrapped.containsKey(key)) {
      return "The worker's %s does not suit this sink. %s"
          .formatted(key.replace(ConnectorKeys.CONSUMER_OVERRIDE, WORKER_CONSUMER), advice);
    }
    return advice.startsWith(key) ? advice : key + ": " + advice;
  }
}
