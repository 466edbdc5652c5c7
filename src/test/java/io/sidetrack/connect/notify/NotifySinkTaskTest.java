package io.sidetrack.connect.notify;

import static io.sidetrack.connect.notify.NotifySamples.CHECK;
import static io.sidetrack.connect.notify.NotifySamples.dead;
import static io.sidetrack.connect.notify.NotifySamples.holdBegan;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.NotifySinkTask;
import io.sidetrack.connect.letter.NewerFormatException;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.Wait;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTaskContext;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class NotifySinkTaskTest {
  private static final TopicPartition EVENTS = new TopicPartition("events", 0);

  @AutoClose private final WebhookServer ops = new WebhookServer().start();
  @AutoClose private final WebhookServer team = new WebhookServer().start();

  @AutoClose("stop")
  private final NotifySinkTask task = new NotifySinkTask();

  private long position;

  @Test
  void eachTeamHearsOfItsOwnTopics() {
    start("routes.team.topics.regex", "orders");
    put(dead("orders-eu", 1, CHECK), dead("orders", 2, CHECK), holdBegan(1));
    Wait.patiently().until(() -> committed() == 3);

    assertThat(ops.accepted().toString()).contains("orders-eu-0@1", "orders-0@2", "hold-began");
    assertThat(team.accepted()).hasSize(1);
    assertThat(team.accepted().toString()).contains("orders-0@2").doesNotContain("orders-eu");
  }

  @Test
  void commitsOnlyWhatEveryReceiverHasAccepted() {
    start();
    put(holdBegan(1));
    Wait.patiently().until(() -> committed() == 1);

    team.answer(500, Map.of());
    put(dead("orders", 0, CHECK));
    Wait.patiently().until(() -> ops.accepted().size() == 2 && team.calls().size() >= 2);
    assertThat(committed()).isEqualTo(1);

    team.answer(200, Map.of());
    Wait.patiently().until(() -> committed() == 2);
    assertThat(team.accepted()).isEqualTo(ops.accepted()).hasSize(2);
  }

  @Test
  void honoursRetryAfter() {
    ops.answer(429, Map.of("Retry-After", "2"));
    start();
    put(holdBegan(1));
    Wait.patiently().until(() -> ops.calls().size() >= 2);

    assertThat(Duration.ofNanos(ops.calls().get(1).nanos() - ops.calls().get(0).nanos()))
        .isGreaterThan(Duration.ofMillis(1990));
  }

  @Test
  void passesOverWhatAsksNothingOfAnyone() {
    start();
    put(NotifySamples.event(Event.Type.CLOSED, 1).outcome(Event.Outcome.DELIVERED).build());
    for (String value : new String[] {null, "", "text", "[]", "{}", "{\"version\":1}"}) {
      putBytes(KafkaTestClient.bytes(value));
    }
    assertThat(committed()).isEqualTo(7);
  }

  @Test
  void stopsAtAnEventThatItIsTooOldToRead() {
    start();
    assertThatThrownBy(() -> putBytes(KafkaTestClient.bytes("{\"version\":2}")))
        .isInstanceOf(NewerFormatException.class);
  }

  private void start(String... more) {
    Map<String, String> settings = NotifySamples.settings(more);
    settings.put("routes", "ops,team");
    settings.put("routes.ops.webhook.url", ops.url());
    settings.put("routes.team.webhook.url", team.url());
    settings.put("digest.window", "0");
    settings.put("digest.interval", "0");
    task.initialize(
        (SinkTaskContext)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {SinkTaskContext.class},
                (proxy, method, arguments) -> null));
    task.start(settings);
  }

  private void put(Event... events) {
    for (Event event : events) {
      putBytes(event.toRecordBytes().value());
    }
  }

  private void putBytes(byte[] value) {
    task.put(List.of(new SinkRecord(EVENTS.topic(), 0, null, null, null, value, position++)));
  }

  private long committed() {
    return task.preCommit(Map.of(EVENTS, new OffsetAndMetadata(position))).get(EVENTS).offset();
  }
}
