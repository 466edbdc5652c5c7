package io.sidetrack.connect.notify;

import static io.sidetrack.connect.notify.NotifySamples.CHECK;
import static io.sidetrack.connect.notify.NotifySamples.NOON;
import static io.sidetrack.connect.notify.NotifySamples.dead;
import static io.sidetrack.connect.notify.NotifySamples.digest;
import static io.sidetrack.connect.notify.NotifySamples.failure;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.rig.Programs;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NotificationFormatterTest {
  private final NotificationFormatter formatter =
      new NotificationFormatter(new CommandHints("kafka:9092", ""));

  @Test
  void aThousandLikeFailuresAreOneParagraph() {
    assertThat(formatter.body(digest(dead(1000))))
        .isEqualTo(
            """
            shop: 1,000 dead letters

            1,000 dead letters from orders
            Cause: constraint "orders_amount_check"
            Code: 23514
            Stage: TASK_PUT
            When: 2026-03-02T12:00:00Z to 2026-03-02T12:00:09Z
            Ids: orders-0@0, orders-0@1, orders-0@2, orders-0@3, orders-0@4
            Look, then replay once it is mended:
              sidetrack list shop --cause %1$s --bootstrap-server kafka:9092
              sidetrack replay shop --cause %1$s --bootstrap-server kafka:9092
            """
                .formatted(CHECK.fingerprint()));
  }

  @Test
  void aHoldSaysWhoAndForHowLong() {
    assertThat(formatter.title(urgent(NotifySamples.holdBegan(NOON))))
        .isEqualTo("shop: task 0 is holding");
    assertThat(formatter.body(urgent(NotifySamples.holdEnded(NOON))))
        .startsWith("shop: task 0 is no longer holding, after 1m35s\n")
        .contains("Cause: the database is unreachable", "sidetrack status shop");
  }

  @Test
  void aHoldNamesItsRecordAndOffersASkipOnlyInAnAlert() {
    assertThat(formatter.body(urgent(NotifySamples.heldAt(5))))
        .isEqualTo(
            """
            shop: task 0 is holding orders at orders-0@5

            Cause: a column is missing
            Code: 42703
            Stage: TASK_PUT
            When: 2026-03-02T12:00:00Z
            Record: orders-0@5
            Probes: No later record has another key.
            Look:
              sidetrack status shop --bootstrap-server kafka:9092
            If only this record is at fault, make it a dead letter:
              sidetrack skip shop orders-0@5 --bootstrap-server kafka:9092
            """);
    assertThat(formatter.body(digest(List.of(NotifySamples.heldAt(5))))).doesNotContain("skip");
    assertThat(formatter.body(urgent(NotifySamples.holdBegan(NOON)))).doesNotContain("skip");
  }

  @Test
  void aSkipTakesADashedNameAndTheConnectionOptions() {
    Event event =
        Event.builder(Event.Type.HOLD_BEGAN, NOON, "-my shop", 0)
            .about(new RecordAddress("orders", 0, 5))
            .skip("text that is never shown")
            .build();
    assertThat(new CommandHints("a:1", "client.properties").skipCommand(event))
        .isEqualTo(
            "sidetrack skip --bootstrap-server a:1 --command-config client.properties -- '-my shop' orders-0@5");
  }

  @Test
  void theLargestCauseComesFirstAndNoneIsLeftUncounted() {
    List<Event> events =
        IntStream.range(0, 503)
            .mapToObj(i -> dead("orders", i, failure("X", "cause " + (i < 500 ? i : 7))))
            .toList();
    Notification notification = digest(events);

    assertThat(notification.groups()).hasSize(Digest.MAX_GROUPS + 1);
    assertThat(formatter.body(notification))
        .startsWith("shop: 503 dead letters\n\n4 dead letters from orders\nCause: cause 7\n")
        .contains("91 smaller groups are left out");
  }

  @Test
  void aRepeatedEventCountsOnce() {
    Event event = dead("orders", 1, CHECK);
    assertThat(formatter.title(digest(List.of(event, event)))).isEqualTo("shop: 1 dead letter");
  }

  @Test
  void aCountOfWaitingRecordsReplacesTheLast() {
    List<Event> events =
        List.of(
            NotifySamples.event(Event.Type.WAITING, NOON).topic("orders").count(40).build(),
            NotifySamples.event(Event.Type.WAITING, NOON + 1).topic("orders").count(25).build());
    assertThat(formatter.title(digest(events))).isEqualTo("shop: 25 waiting records");
  }

  @Test
  void textCannotForgeALine() {
    Event event = dead("orders", 0, failure("X", "a\r\n  sidetrack purge\u2028\u001b[2J\u202eb"));
    assertThat(formatter.body(digest(List.of(event))).lines())
        .contains("Cause: a sidetrack purge [2J b");
  }

  @ParameterizedTest
  @ValueSource(strings = {"my shop", "it's", "$(echo x); `echo y`", "*", "-shop"})
  void aCommandCanBePastedIntoAShell(String connector) {
    String command = new CommandHints("a:1,b:2", "my client.properties").statusCommand(connector);
    String script = "sidetrack() { printf '%s\\n' \"$@\"; }; " + command;

    assertThat(Programs.run(List.of("sh", "-c", script)).orThrow().lines())
        .filteredOn(word -> !word.equals("--"))
        .containsExactlyInAnyOrder(
            "status",
            connector,
            "--bootstrap-server",
            "a:1,b:2",
            "--command-config",
            "my client.properties");
  }

  private static Notification urgent(Event event) {
    return new Digest(NotifySamples.at(0, event)).toNotification(true);
  }
}
