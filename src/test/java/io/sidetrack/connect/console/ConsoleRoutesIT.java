package io.sidetrack.connect.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.cli.FailingOrders;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.NeedsFewConnectors;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import java.net.URLEncoder;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

/** Tests the console's routes as the page calls them, with a real connector behind them. */
@OnRig
@NeedsFewConnectors
class ConsoleRoutesIT {
  private static final String TOKEN = "a-token-that-the-user-chose";

  private Sandbox box;
  private String topic;
  private DeployedConnector sink;
  private ConsoleProcess console;
  private String base;

  @Test
  void actsOnlyOnWhatWasConfirmed(Sandbox box) {
    deploy(box, "key");
    // Broken JSON fails in the converter, which is quicker than isolating a record that the
    // database refuses.
    send(
        IntStream.range(0, 60)
            .mapToObj(i -> KafkaTestClient.record(topic, "k" + i, "{broken " + i))
            .toList());
    send(List.of(Order.bad(1).record(topic), Order.good(1).record(topic)));
    assertThat(console.process.log()).doesNotContain(TOKEN);

    pagesAndSearches();
    refusesBadInput();
    sparesALetterThatCameAfterThePlan();
    replaysAnOvertakenRecordOnlyWhenTold();
  }

  @Test
  void mendsTextThatIsNotJsonAndLetsItsFollowersGo(Sandbox box) {
    deploy(box, "strict");
    String whole = Order.good(1).json();
    send(
        List.of(
            KafkaTestClient.record(topic, "1", whole.substring(0, whole.length() - 1)),
            Order.good(1).withAmount(7).record(topic)));
    JsonNode shown = console.get(base + "/cases/" + id(0)).ok();
    assertThat(shown.at("/behind/rows").findValuesAsText("id")).containsExactly(id(1));
    JsonNode everything = plan(Map.of("action", "discard", "filter", Map.of()));
    assertThat(everything.get("total").asInt()).as("the waiting record is left out").isEqualTo(1);

    try (ConsoleProcess readOnly = ConsoleProcess.start(box.broker(), TOKEN, "--read-only")) {
      assertThat(readOnly.get(base + "/cases/" + id(0)).ok().get("open"))
          .isEqualTo(shown.get("open"));
      assertThat(
              readOnly
                  .post(base + "/jobs", Map.of("action", "discard", "ids", List.of(id(0))))
                  .error())
          .startsWith("403 The console is read-only");
    }

    String mended = shown.at("/letter/value/text").asText() + "}";
    assertThat(
            console
                .post(base + "/cases/" + id(0) + "/check", Map.of("at", "elsewhere-0@0"))
                .error())
        .startsWith("409 The record has moved on");
    Map<String, String> edit = Map.of("at", shown.at("/open/at").asText(), "value", mended);
    JsonNode progress =
        console.carryOut(
            plan(Map.of("action", "replay", "ids", List.of(id(0)), "edit", edit)), false);

    assertThat(progress.get("done").asInt()).isEqualTo(1);
    sink.await()
        .until(() -> box.database().column("SELECT amount FROM " + topic), List.of("7")::equals);
    assertThat(
            console.get(base + "/cases/" + id(0)).ok().at("/history/rows").findValuesAsText("type"))
        .containsExactly("closed", "asked", "dead-letter");
  }

  @Test
  void skipsOnlyTheRecordThatAHoldNames(Sandbox box) {
    FailingOrders orders = FailingOrders.deploy(box, 1);
    topic = orders.topic();
    base = "/connectors/" + orders.sink().name();
    console = box.own(ConsoleProcess.start(box.broker(), TOKEN));
    JsonNode expected = orders.holdAt(6);

    JsonNode hold = console.get(base).ok().at("/connector/holds/0");
    for (String field : List.of("record", "fingerprint", "skip")) {
      assertThat(hold.get(field)).isEqualTo(expected.get(field));
    }
    assertThat(hold.get("probes").asText()).isNotBlank();
    assertThat(console.get(base + "/cases/" + id(5)).ok().get("actions")).hasToString("[\"skip\"]");
    assertThat(console.post(base + "/jobs", Map.of("action", "skip", "filter", Map.of())).error())
        .startsWith("400 A skip takes the ids");

    JsonNode plan = plan(Map.of("action", "skip", "ids", List.of(id(5), id(6))));
    assertThat(plan.get("leftOut").toString()).contains("neither held nor retrying");
    JsonNode progress = console.carryOut(plan, false);

    assertThat(progress.get("total").asInt()).isEqualTo(1);
    assertThat(progress.get("done").asInt()).isEqualTo(1);
    orders.awaitRows(10);
    assertThat(console.get(base + "/cases/" + id(5)).ok().get("actions"))
        .map(JsonNode::asText)
        .contains("replay")
        .doesNotContain("skip");
  }

  private void pagesAndSearches() {
    assertThat(console.get(base).ok().at("/causes/rows").findValuesAsText("dead"))
        .containsExactly("60", "1");
    assertThat(ids("page=2")).hasSize(11).startsWith(id(50));
    assertThat(ids("page=99")).isEqualTo(ids("page=2"));
    assertThat(ids("q=BROKEN+59")).containsExactly(id(59));
    assertThat(ids("q=" + id(5))).containsExactly(id(5));
    String where = "where=" + URLEncoder.encode("value.amount < 0", UTF_8);
    assertThat(ids(where)).containsExactly(id(60));
    assertThat(console.get(base + "/cases?" + where).ok().get("doubt").asText())
        .contains("60 of 61");
  }

  private void refusesBadInput() {
    assertThat(console.get(base + "/cases?where=value.").error()).startsWith("400 ");
    assertThat(console.get(base + "/cases?page=0").error()).startsWith("400 The page");
    assertThat(console.get(base + "/cases?state=lost").error()).contains("400", "retrying");
    assertThat(console.get(base + "/cases/17").error()).contains("400", "topic-partition@offset");
    assertThat(console.get(base + "/cases/" + id(999)).error()).startsWith("404 ");
    assertThat(console.get("/connectors/nobody").error()).contains("404", "'nobody'");
    assertThat(console.post(base + "/jobs", Map.of("action", "discard", "ids", List.of())).error())
        .startsWith("400 Name the records");
  }

  private void sparesALetterThatCameAfterThePlan() {
    String cause = console.get(base).ok().at("/causes/rows/0/fingerprint").asText();
    JsonNode plan = plan(Map.of("action", "discard", "filter", Map.of("cause", cause)));
    send(List.of(KafkaTestClient.record(topic, "late", "{broken 62")));

    JsonNode progress = console.carryOut(plan, false);

    assertThat(progress.get("done").asInt()).isEqualTo(60);
    assertThat(ids("cause=" + cause)).containsExactly(id(62));
    assertThat(console.carryOut(plan, false)).as("a second start").isEqualTo(progress);
  }

  private void replaysAnOvertakenRecordOnlyWhenTold() {
    box.database().execute("ALTER TABLE %s DROP CONSTRAINT %<s_amount_check".formatted(topic));
    Map<String, ?> wish = Map.of("action", "replay", "ids", List.of(id(60)));
    String amount = "SELECT amount FROM " + topic;
    assertThat(plan(wish).get("overtaken").asInt()).isEqualTo(1);

    assertThat(console.carryOut(plan(wish), false).get("total").asInt()).isZero();
    assertThat(box.database().number(amount)).isEqualTo(Order.good(1).amount());
    assertThat(console.carryOut(plan(wish), true).get("done").asInt()).isEqualTo(1);
    assertThat(box.database().number(amount)).isEqualTo(Order.bad(1).amount());
  }

  private void deploy(Sandbox sandbox, String ordering) {
    box = sandbox;
    topic = box.topic("orders", 1);
    Order.createTable(box.database(), topic);
    Map<String, String> config = box.wrap(ConnectorConfigs.debezium(box.database(), topic));
    config.put("sidetrack.ordering", ordering);
    sink = box.deploy(config);
    base = "/connectors/" + sink.name();
    console = box.own(ConsoleProcess.start(box.broker(), TOKEN));
  }

  private void send(List<ProducerRecord<byte[], byte[]>> records) {
    box.kafka().send(records);
    sink.awaitNoLag(topic);
  }

  private JsonNode plan(Map<String, ?> wish) {
    return console.post(base + "/jobs", wish).ok();
  }

  private List<String> ids(String query) {
    return console.get(base + "/cases?" + query).ok().at("/cases/rows").findValuesAsText("id");
  }

  private String id(int offset) {
    return topic + "-0@" + offset;
  }
}
