package io.sidetrack.connect.notify;

import static io.sidetrack.connect.letter.event.Event.Type.HOLD_BEGAN;
import static io.sidetrack.connect.letter.event.Event.Type.HOLD_ENDED;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.NotifySinkConnector;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.event.HoldEvents;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.Database;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Postgres;
import io.sidetrack.connect.rig.Programs;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.SharedServers;
import io.sidetrack.connect.rig.StartsFirst;
import io.sidetrack.connect.rig.Wait;
import io.sidetrack.connect.testplugins.HabitSinkConnector;
import io.sidetrack.connect.testplugins.UnstartableSinkConnector;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the people on call hear when a connector with several tasks holds or fails. */
@OnRig
@StartsFirst
class OutageNoticesIT {
  private static final List<String> ALL_FAILED = List.of("FAILED", "FAILED", "FAILED");

  private WebhookServer onCall;
  private DeployedConnector notifier;

  @Test
  void postgresDownForAMinuteIsOneNoticeWhenItBeginsAndOneWhenItEnds(Sandbox box) {
    Postgres postgres = box.own(Postgres.launch());
    Database database = postgres.createDatabase("shop");
    String topic = box.topic("orders", 3);
    Order.createTable(database, topic);
    List<Order> orders = Order.series(200, 0);
    Map<String, String> config = box.wrap(ConnectorConfigs.debezium(database, topic));
    config.put("tasks.max", "3");
    // On a busy machine, a slow start would be an outage of its own.
    config.put("sidetrack.confirm.timeout", "1m");
    box.kafka().send(Order.records(topic, orders.subList(0, 100)));
    DeployedConnector sink = box.deploy(config);
    sink.awaitNoLag(topic);
    deployNotifier(box, sink);
    box.mostlyWaitFromHere();

    postgres.stop();
    box.kafka().send(Order.records(topic, orders.subList(100, 200)));
    sink.await().until(() -> tasksOf(sink.events(HOLD_BEGAN)).size() == 3);
    awaitNotices(1);
    sink.restartTask(1);
    Wait.patiently().during(Duration.ofMinutes(1)).until(() -> onCall.accepted().size() == 1);
    postgres.start();
    sink.awaitNoLag(topic);

    List<JsonNode> notices = awaitLastNotices(sink, 2);
    assertThat(notices)
        .map(n -> n.path("type").asText())
        .containsExactly("hold-began", "hold-ended");
    assertThat(sink.events(HOLD_BEGAN)).as("the restart's holds").hasSizeGreaterThan(3);
    List<Event> ends = sink.events(HOLD_ENDED);
    assertThat(notices.get(1).at("/items/0/task").asInt())
        .isEqualTo(ends.get(ends.size() - 1).task());
    assertThat(database.count(topic)).isEqualTo(orders.size());
  }

  @Test
  void tasksThatARuleFailsAreOneNoticeWithARestartCommandThatWorks(Sandbox box) {
    Programs.require("curl");
    String topic = box.topic("orders", 3);
    Order.createTable(box.database(), topic);
    Map<String, String> config = threeTasks(box, topic);
    config.put("sidetrack.rules", "stop");
    config.put("sidetrack.rules.stop.when", "error.code == '23514'");
    config.put("sidetrack.rules.stop.verdict", "fail");
    DeployedConnector sink = box.deploy(config);
    box.mostlyWaitFromHere();
    // Each task that takes over the partition meets the record in its turn.
    box.kafka().send(new Order(1, "Ada Lovelace", -5).record(topic));
    Wait.patiently().until(sink::taskStates, ALL_FAILED::equals);
    assertThat(tasksOf(sink.events(HOLD_BEGAN))).containsExactly(0, 1, 2);
    deployNotifier(box, sink);

    JsonNode failure = awaitLastNotices(sink, 1).get(0);
    assertThat(failure.path("title").asText())
        .matches(".*: task \\d has FAILED at " + topic + ".*");
    assertThat(failure.at("/items/0/cause/summary").asText()).contains("sidetrack.rules", "23514");
    assertThat(sink.status().toString()).contains("Ada Lovelace");
    assertThat(sink.events(HOLD_BEGAN) + " " + failure).doesNotContain("Ada Lovelace");

    box.database().execute("ALTER TABLE %1$s DROP CONSTRAINT %1$s_amount_check".formatted(topic));
    String advice = failure.at("/items/0/detail").asText();
    List<String> pasted = List.of("sh", "-c", advice.substring(advice.indexOf("curl")));
    // The worker refuses a restart while other tests make it rebalance.
    Wait.patiently()
        .until(
            () -> Programs.run(pasted, Map.of("CONNECT_URL", sink.worker().api().url())),
            result -> result.exitCode() == 0);
    Wait.patiently().until(() -> tasksOf(sink.events(HOLD_ENDED)).size() == 3);
    assertThat(awaitLastNotices(sink, 2).get(1).path("title").asText())
        .contains("no longer FAILED");
    sink.awaitNoLag(topic);
  }

  @Test
  void anOutageThatTimesOutIsFollowedByTheFailureAndNotByAnEnd(Sandbox box) {
    Map<String, String> config = threeTasks(box, box.topic("orders", 3));
    config.put("delegate.password", "not the password");
    config.put("sidetrack.outage.timeout", "3s");
    DeployedConnector sink = deployFailing(box, config);
    Wait.patiently().until(sink::taskStates, ALL_FAILED::equals);
    deployNotifier(box, sink);

    List<JsonNode> notices = awaitLastNotices(sink, 2);
    assertThat(notices).map(n -> n.path("type").asText()).containsOnly("hold-began");
    assertThat(notices.get(1).at("/items/0/cause/summary").asText())
        .contains("sidetrack.outage.timeout", "28P01");
  }

  @ParameterizedTest
  @CsvSource({"connector, -1", "task, 0"})
  void aStartThatThrowsIsAnnouncedAndSoIsTheNextThatWorks(String where, int task, Sandbox box) {
    Map<String, String> plain =
        ConnectorConfigs.sink(UnstartableSinkConnector.class.getName(), box.topic("orders", 1));
    plain.put("file", Folders.scratch("sink").resolve("out").toString());
    plain.put("password", "s3cret");
    plain.put("fail.in", where);
    DeployedConnector sink = deployFailing(box, box.wrap(plain));
    Wait.patiently().until(() -> sink.status().findValuesAsText("state").contains("FAILED"));

    assertThat(sink.events(HOLD_BEGAN))
        .singleElement()
        .matches(event -> HoldEvents.isAboutTaskFailure(event) && event.task() == task)
        .asString()
        .doesNotContain("s3cret");

    plain.remove("fail.in");
    sink.configure(box.wrap(plain));
    assertThat(Wait.patiently().until(() -> sink.events(HOLD_ENDED), ends -> !ends.isEmpty()))
        .singleElement()
        .matches(event -> HoldEvents.isAboutTaskFailure(event) && event.task() == task);
  }

  private static Map<String, String> threeTasks(Sandbox box, String topic) {
    Map<String, String> plain = ConnectorConfigs.sink(HabitSinkConnector.class.getName(), topic);
    plain.put("tasks.max", "3");
    plain.put("habit", "NONE");
    plain.put("url", box.database().url());
    plain.put("user", box.database().name());
    plain.put("password", box.database().password());
    return box.wrap(plain);
  }

  private static DeployedConnector deployFailing(Sandbox box, Map<String, String> config) {
    DeployedConnector sink = SharedServers.worker().deploy(box.name("sink"), config);
    box.own(sink::delete);
    box.mostlyWaitFromHere();
    return sink;
  }

  private void deployNotifier(Sandbox box, DeployedConnector sink) {
    onCall = box.own(new WebhookServer()).start();
    Map<String, String> config =
        ConnectorConfigs.sink(NotifySinkConnector.class.getName(), sink.name() + "-events");
    config.putAll(NotifySamples.settings("routes.ops.webhook.url", onCall.url()));
    notifier = box.deploy("notify", config);
  }

  private void awaitNotices(int count) {
    notifier.await().until(onCall::accepted, notices -> notices.size() >= count);
  }

  /** Waits until the notifier has dealt with every event, and expects this many notices. */
  private List<JsonNode> awaitLastNotices(DeployedConnector sink, int count) {
    awaitNotices(count);
    notifier.awaitNoLag(sink.name() + "-events");
    assertThat(onCall.accepted()).hasSize(count);
    return onCall.accepted();
  }

  private static List<Integer> tasksOf(List<Event> events) {
    return events.stream().map(Event::task).distinct().sorted().toList();
  }
}
