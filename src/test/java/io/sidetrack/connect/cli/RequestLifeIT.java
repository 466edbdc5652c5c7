package io.sidetrack.connect.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Requests that meet each other, and corrections on record, against Debezium and PostgreSQL. */
@OnRig
class RequestLifeIT {
  private Sandbox box;
  private Cli cli;
  private String topic;
  private DeployedConnector sink;

  @Test
  void everyRequestShowsAtOnceAndHasOneOutcome(Sandbox sandbox) {
    box = sandbox;
    cli = Cli.of(box);
    topic = box.topic("orders", 1);
    Order.createTable(box.database(), topic);
    box.kafka()
        .send(
            Order.records(
                topic,
                List.of(order(1, -1), order(2, -2), order(3, -3), order(4, -4), order(4, 44))));
    Map<String, String> config = ConnectorConfigs.debezium(box.database(), topic);
    config.put("sidetrack.ordering", "strict");
    sink = box.deploy(box.wrap(config));
    cli.awaitCases(sink, 4, 1);
    sink.awaitNoLag(topic);

    refuseAndThenReplaceWhilePaused();
    withdrawWhileStopped();
    keepTheOriginalOfAnEditThatFails();
    waitForAnEarlierRecordAndThenAHold();
    restoreTheOriginalOfAClosedCase();
  }

  private void refuseAndThenReplaceWhilePaused() {
    sink.pause();
    send("replay", 0, "--set", "amount=111", "--reason", "wrong sign");
    JsonNode request = awaitRequestWaitingFor(0, "pause");
    assertThat(request.at("/asker/changed/0").asText()).isEqualTo("value.amount");
    String asker = request.at("/asker/by").asText();

    assertThat(run("replay", 0, "-y", "--set", "amount=222").expect(ExitCode.ATTENTION).out())
        .contains("An earlier replay is still pending, which " + asker + " asked for");
    assertThat(send("replay", 0, "--set", "amount=-222*value.amount", "--replace").err())
        .contains("this replaces the pending replay, asked by " + asker + ": wrong sign");
    sink.resume();

    awaitAmount(1, "222");
    awaitHistory(0, "dead-letter", "asked", "asked", "refused", "closed");
    assertThat(run("show", 0).out())
        .contains(
            "Original value", "- value.amount: -1", "+ value.amount: 111", "+ value.amount: 222")
        .containsPattern("replaced +replay asked by .*: wrong sign; changes value.amount");
    assertThat(box.kafka().read(sink.name() + "-events"))
        .extracting(event -> KafkaTestClient.text(event.value()))
        .noneMatch(json -> json.matches(".*[\": ](111|222)[\",} ].*"));
  }

  private void withdrawWhileStopped() {
    sink.stop();
    send("replay", 1, "--set", "amount=999999");
    assertThat(cli.run("list", sink.name()).ok().out())
        .containsPattern(id(1) + " +dead,replay-pending");
    assertThat(run("show", 1).ok().out()).contains("replay, waiting for the connector to run");

    Cli.Run discard = run("discard", 1, "-y").expect(ExitCode.ATTENTION);
    assertThat(discard.out()).contains("1 refused").doesNotContain("safe in Kafka");
    assertThat(discard.err()).contains("sidetrack withdraw " + sink.name() + " " + id(1));
    send("withdraw", 1);
    // A reprocessor with exactly-once support leaves offsets at the end that no consumer returns.
    box.kafka().duringAbortedTransaction(sink.name() + "-retry-1", () -> {});
    sink.resume();

    JsonNode history = awaitHistory(1, "dead-letter", "asked", "asked", "refused");
    assertThat(history.get(3).has("withdrawnBy")).isTrue();
    assertThat(amountOf(2)).isEmpty();
    // This is carried out only once the task has read to the end of retry-1.
    assertThat(run("discard", 1, "-y").ok().out()).contains("1 discarded");
  }

  private void keepTheOriginalOfAnEditThatFails() {
    run("replay", 2, "-y", "--set", "amount=-33").expect(ExitCode.ATTENTION);
    run("replay", 2, "-y").expect(ExitCode.ATTENTION);

    JsonNode shown = run("show", 2, "--json").ok().json().get(0);
    assertThat(shown.path("edited").asBoolean()).isTrue();
    assertThat(shown.at("/value/amount").asInt()).isEqualTo(-33);
    assertThat(shown.at("/original/value/amount").asInt()).isEqualTo(-3);
    assertThat(shown.path("edits").findValuesAsText("outcome")).containsExactly("dead-letter");

    run("replay", 2, "-y", "--restore").expect(ExitCode.ATTENTION);
    assertThat(run("show", 2, "--json").json().at("/0/edited").asBoolean()).isFalse();
    assertThat(sink.deadLetters())
        .last()
        .extracting(letter -> KafkaTestClient.text(letter.value()))
        .isEqualTo(order(3, -3).json());
  }

  private void waitForAnEarlierRecordAndThenAHold() {
    send("replay", 4, "--set", "amount=45");
    assertThat(awaitRequestWaitingFor(4, "earlier-record").path("waitingFor").asText())
        .startsWith(id(3));
    assertThat(run("withdraw", 4, "-y").ok().out()).contains("1 withdrawn");
    assertThat(run("show", 4, "--json").json().at("/0/state").asText()).isEqualTo("waiting");

    box.database().execute("ALTER TABLE " + topic + " RENAME TO away");
    assertThat(run("discard", 3, "--dry-run").ok().err())
        .contains("1 waiting record will go ahead to the sink: " + id(4));
    send("replay", 3, "--set", "amount=4");
    awaitRequestWaitingFor(3, "hold");
    box.database().execute("ALTER TABLE away RENAME TO " + topic);
    awaitAmount(4, "44");
  }

  private void restoreTheOriginalOfAClosedCase() {
    assertThat(run("replay", 0, "-y", "--restore").expect(ExitCode.ATTENTION).out())
        .contains("--allow-stale");
    run("replay", 0, "-y", "--restore", "--allow-stale", "--set", "amount=-value.amount").ok();
    assertThat(amountOf(1)).containsExactly("1");
  }

  private static Order order(long id, long amount) {
    return Order.good(id).withAmount(amount);
  }

  private String id(long offset) {
    return topic + "-0@" + offset;
  }

  private Cli.Run run(String command, long offset, String... options) {
    return cli.run(
        Stream.concat(Stream.of(command, sink.name(), id(offset)), Stream.of(options)).toArray());
  }

  /** Sends a request, and does not wait for its outcome. */
  private Cli.Run send(String command, long offset, String... options) {
    List<String> all = new ArrayList<>(List.of("-y", "--wait", "0"));
    all.addAll(List.of(options));
    return run(command, offset, all.toArray(String[]::new)).expect(ExitCode.PENDING);
  }

  private JsonNode awaitRequestWaitingFor(long offset, String what) {
    return sink.await()
        .until(
            () -> run("list", offset, "--json").ok().json().at("/0/request"),
            request -> request.path("waitsFor").asText().equals(what));
  }

  /** Waits until the record's history has exactly these types of event. */
  private JsonNode awaitHistory(long offset, String... types) {
    return sink.await()
        .until(
            () -> run("show", offset, "--json", "--closed").json().at("/0/history"),
            history -> history.findValuesAsText("type").equals(List.of(types)));
  }

  private List<String> amountOf(long orderId) {
    return box.database().column("SELECT amount FROM " + topic + " WHERE id = " + orderId);
  }

  private void awaitAmount(long orderId, String amount) {
    sink.await().until(() -> amountOf(orderId), List.of(amount)::equals);
  }
}
