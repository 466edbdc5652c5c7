package io.sidetrack.connect.notify;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.text.SuggestedCommands;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** Events of a connector called {@code shop}, and settings for a notifier. */
final class NotifySamples {
  static final long NOON = Instant.parse("2026-03-02T12:00:00Z").toEpochMilli();
  static final Failure CHECK = failure("23514", "constraint \"orders_amount_check\"");
  static final Failure OUTAGE = failure("08001", "the database is unreachable");

  private NotifySamples() {}

  static Failure failure(String code, String summary) {
    return new Failure(
        "TASK_PUT", "", "", "", "", "", code, summary, Failure.fingerprintOf(code, summary));
  }

  static Event.Builder event(Event.Type type, long time) {
    return Event.builder(type, time, "shop", 0);
  }

  static Event dead(String topic, long offset, Failure failure) {
    return event(Event.Type.DEAD_LETTER, NOON + offset * 10)
        .about(new RecordAddress(topic, 0, offset))
        .cause(failure)
        .build();
  }

  static List<Event> dead(int count) {
    return IntStream.range(0, count).mapToObj(offset -> dead("orders", offset, CHECK)).toList();
  }

  static Event holdBegan(long since) {
    return event(Event.Type.HOLD_BEGAN, since).cause(OUTAGE).since(since).build();
  }

  /** The start of a hold that names a record. */
  static Event heldAt(long offset) {
    RecordAddress id = new RecordAddress("orders", 0, offset);
    return event(Event.Type.HOLD_BEGAN, NOON)
        .about(id)
        .cause(failure("42703", "a column is missing"))
        .since(NOON)
        .probes("No later record has another key.")
        .skip(SuggestedCommands.skip("shop", id.toString()))
        .build();
  }

  static Event holdEnded(long since) {
    return event(Event.Type.HOLD_ENDED, since + 95_000).cause(OUTAGE).since(since).build();
  }

  static NotifiableEvent at(long offset, Event event) {
    return new NotifiableEvent(
        new RecordAddress("events", 0, offset), EventCategory.of(event), event);
  }

  static Notification digest(List<Event> events) {
    Digest digest = new Digest(at(0, events.get(0)));
    IntStream.range(1, events.size()).forEach(i -> digest.add(at(i, events.get(i))));
    return digest.toNotification(false);
  }

  /** A notifier with the one route {@code ops}, and more keys and values. */
  static Map<String, String> settings(String... more) {
    Map<String, String> settings = new TreeMap<>();
    settings.put("key.converter", ConnectorConfigs.BYTES_CONVERTER);
    settings.put("value.converter", ConnectorConfigs.BYTES_CONVERTER);
    settings.put("routes", "ops");
    for (int i = 0; i < more.length; i += 2) {
      settings.put(more[i], more[i + 1]);
    }
    return settings;
  }

  static NotificationChannel receiver(Map<String, String> settings) {
    NotifyValidation.requireValid(settings);
    NotifyConfig config = new NotifyConfig(settings);
    return config.createChannels(config.routes().get(0)).get(0);
  }
}
