package io.sidetrack.connect.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Route;
import com.microsoft.playwright.options.AriaRole;
import io.sidetrack.connect.letter.record.Requester;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.NeedsFewConnectors;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.store.tools.ClusterClient;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

/** The confirmation dialog and a job's page in Chromium, with two operators at the same cases. */
@OnRig
@NeedsFewConnectors
class ConsoleActingIT {
  private Sandbox box;
  private ConsoleProcess console;
  private ConsoleBrowser browser;
  private Page page;
  private Orders strict;
  private Orders latest;

  /** A connector, and its topic and table. */
  private record Orders(DeployedConnector sink, String topic) {
    String path() {
      return "/connectors/" + sink.name();
    }

    String id(long offset) {
      return topic + "-0@" + offset;
    }

    ProducerRecord<byte[], byte[]> record(Order order) {
      return KafkaTestClient.record(topic, order.structKey(), order.json());
    }
  }

  @Test
  void confirmsDeliberatelyAndReportsEachOutcome(Sandbox sandbox) {
    box = sandbox;
    strict = deploy("strict");
    latest = deploy("latest");
    // The first dead letters each have their offset as their order's id.
    box.kafka().send(IntStream.range(0, 9).mapToObj(i -> strict.record(Order.bad(i))).toList());
    box.kafka().send(latest.record(Order.bad(0)));
    console = box.own(ConsoleProcess.start(box.broker(), ""));
    browser = ConsoleBrowser.open(box, console.origin);
    page = browser.page;
    browser.signIn(console);
    strict.sink.awaitNoLag(strict.topic);

    aJobListsItsRecords();
    ctrlEnterTwiceOpensOneDialog();
    aConfirmationOffersNoCancel();
    aDiscardSaysWhatWillGoAhead();
    anEditOfAClosedCaseSaysWhoClosedIt();
    aDeleteNeedsItsOwnConfirmation();
    aLateConfirmationSaysWhoClosedTheCase();

    strict.sink.pause();
    ConsoleBrowser first = browser.newProfile();
    first.signIn(console);
    aSecondRequestNamesTheFirstAndMayReplaceIt(first);
    aLateReplacementSparesARequestThatItDidNotShow();
    aDiscardMayReplaceAReplay();
    aJobThatHasEndedShowsNoWait();
    aWithdrawalAnswersTheRequest();
    strict.sink.resume();
    onlyTheRequestsThatStoodAreCarriedOut(first);

    aSupersededReplayIsNotCalledDelivered();
    aLongJobIsListedInPages();

    assertThat(browser.complaints()).isEmpty();
  }

  private void aJobListsItsRecords() {
    page.navigate(console.origin + strict.path() + "/cases");
    assertThat(browser.cases()).hasCount(9);
    IntStream.range(0, 5).forEach(i -> browser.cases().nth(i).locator("input").check());
    page.keyboard().press("r");
    page.getByLabel("Your name").fill("on-call");
    browser.button("Replay 5 records").click();

    assertThat(progress(browser)).containsText("Delivered 0 of 5 records.");
    assertThat(outcomes(browser))
        .hasText(
            IntStream.range(0, 5)
                .mapToObj(i -> Pattern.compile(strict.id(i) + "Failed again.*_amount_check"))
                .toArray(Pattern[]::new));
  }

  private void ctrlEnterTwiceOpensOneDialog() {
    editAmount(browser, strict, 0, 100);
    page.keyboard().press("Control+Enter");
    page.keyboard().press("Control+Enter");
    assertThat(page.getByLabel("Reason")).isFocused();
    page.keyboard().press("Control+Enter");

    assertThat(page.locator("dialog")).hasCount(1);
    browser.button("Replay 1 record").click();
    assertThat(progress(browser)).containsText("Delivered 1 of 1 record.");
    assertThat(page.locator("dialog")).hasCount(0);
  }

  private void aConfirmationOffersNoCancel() {
    List<Route> held = new ArrayList<>();
    page.route("**/start", held::add);
    openRecord(browser, strict, 1);
    browser.button("Discard").click();
    browser.button("Discard 1 record").click();
    page.waitForCondition(() -> held.size() == 1);

    assertThat(browser.button("Cancel")).hasCount(0);
    page.keyboard().press("Escape");
    page.keyboard().press("Escape");
    assertThat(browser.button("Sending…")).isVisible();

    // The server gets the confirmation, and its answer is lost.
    held.get(0).fetch();
    held.get(0).abort();
    page.unroute("**/start");
    assertThat(page.locator("dialog")).containsText("the requests may have been sent");
    assertThat(browser.button("Cancel")).hasCount(0);
    browser.button("Discard 1 record").click();
    assertThat(progress(browser)).containsText("Discarded 1 of 1 record.");
  }

  private void aDiscardSaysWhatWillGoAhead() {
    Order order = Order.good(2);
    box.kafka().send(strict.record(order));
    strict.sink.awaitNoLag(strict.topic);
    openRecord(browser, strict, 2);
    browser.button("Discard").click();
    page.getByLabel("Let it reach the sink").check();
    box.kafka().send(strict.record(order.withAmount(22)));
    strict.sink.awaitNoLag(strict.topic);
    browser.button("Discard 1 record").click();
    assertThat(page.locator("dialog")).containsText("Nothing was sent, because more waiting");
    browser.button("Cancel").click();
    assertThat(page.locator("dialog")).hasCount(0);

    page.keyboard().press("d");
    assertThat(page.getByLabel("Reason")).isFocused();
    page.keyboard().press("Enter");

    Locator consent = page.getByLabel("Let them reach the sink");
    assertThat(consent).isFocused();
    assertThat(page.locator("dialog"))
        .containsText("2 waiting records will go ahead" + strict.id(9) + ", " + strict.id(10));
    consent.check();
    browser.button("Discard 1 record").click();
    assertThat(progress(browser)).containsText("Discarded 1 of 1 record.");
    awaitAmounts(strict, 2, "22");
  }

  private void anEditOfAClosedCaseSaysWhoClosedIt() {
    editAmount(browser, strict, 3, 300);
    // The plan is held back, so that the editor cannot learn of the closing first.
    List<Route> held = new ArrayList<>();
    page.route("**/jobs", held::add);
    browser.button("Replay with changes").click();
    page.waitForCondition(() -> held.size() == 1);
    String job = "/jobs/" + plan(strict, "discard", 3).get("id").asText();
    console.post(job + "/start", Map.of("by", "day shift", "reason", "a duplicate")).ok();
    strict.sink.await().until(() -> !console.get(job).ok().at("/progress/running").asBoolean());
    held.get(0).resume();
    page.unroute("**/jobs");

    assertThat(page.locator("dialog"))
        .containsText(
            Pattern.compile("already discardedClosed by day shift Typed at .*“a duplicate”"));
    assertThat(page.locator("dialog button")).hasText("Close");
  }

  private void aDeleteNeedsItsOwnConfirmation() {
    box.database()
        .execute(
            "INSERT INTO %s (id, customer, amount) VALUES (4, 'c', 44)".formatted(strict.topic));
    String at = console.get(strict.path() + "/cases/" + strict.id(4)).ok().at("/open/at").asText();
    Map<String, ?> wish =
        Map.of(
            "action", "replay",
            "ids", List.of(strict.id(4)),
            "edit", Map.of("at", at, "value", "null"));
    String job = "/jobs/" + console.post(strict.path() + "/jobs", wish).ok().get("id").asText();
    assertThat(console.post(job + "/start", Map.of("by", "on-call")).error())
        .contains("400", "allowDelete");

    openEditor(browser, strict, 4).fill("null");
    page.keyboard().press("Control+Enter");
    assertThat(page.locator("dialog")).containsText("This is a delete");
    page.keyboard().press("Enter");
    assertThat(page.getByLabel("Yes, delete")).isFocused();
    awaitAmounts(strict, 4, "44");
    page.getByLabel("Yes, delete").check();
    browser.button("Replay 1 record").click();
    awaitAmounts(strict, 4);
  }

  private void aLateConfirmationSaysWhoClosedTheCase() {
    JsonNode late = plan(strict, "replay", 5);
    console.carryOut(plan(strict, "discard", 5), false);

    assertThat(console.carryOut(late, false).at("/troubles/0/reason").asText())
        .endsWith("it was discarded at the request of on-call.");
  }

  private void aSecondRequestNamesTheFirstAndMayReplaceIt(ConsoleBrowser first) {
    editAmount(first, strict, 6, 111);
    first.button("Replay with changes").click();
    first.page.getByLabel("Your name").fill("day shift");
    first.button("Replay 1 record").click();
    assertThat(progress(first)).containsText("Waiting for the connector to be resumed.");
    assertThat(outcomes(first)).containsText("PendingWaits for the connector to be resumed");
    assertThat(plan(strict, "discard", 6).get("leftOut").toString()).contains("day shift");
    Map<String, ?> several =
        Map.of(
            "action", "discard", "ids", List.of(strict.id(6), strict.id(7)), "offerReplace", true);
    assertThat(console.post(strict.path() + "/jobs", several).ok().get("total").asInt()).isOne();

    replayAmount(browser, strict, 6, 222);
    Locator replace = page.getByLabel("Replace it with my replay");
    assertThat(replace).isFocused();
    assertThat(page.locator("dialog"))
        .containsText("Asked by day shift TypedIt changes value.amount.");
    replace.check();
    browser.button("Replay 1 record").click();
    assertThat(progress(browser)).containsText("Waiting for the connector to be resumed.");
  }

  private void aLateReplacementSparesARequestThatItDidNotShow() {
    ask(7, "replay", "day shift");
    openRecord(browser, strict, 7);
    browser.button("Replay").click();
    page.getByLabel("Replace it").check();
    String unconfirmed = "/jobs/" + offerReplace(7, "discard").get("id").asText() + "/start";
    assertThat(console.post(unconfirmed, Map.of("by", "night shift")).error())
        .contains("409", "day shift");
    ask(7, "replay", "night shift");

    browser.button("Replay 1 record").click();
    assertThat(outcomes(browser)).containsText(Pattern.compile("Refused.*replay.*night shift"));
  }

  private void aDiscardMayReplaceAReplay() {
    openRecord(browser, strict, 7);
    browser.button("Discard").click();
    assertThat(page.locator("dialog")).containsText("A replay is pendingAsked by night shift");
    page.getByLabel("Replace it with my discard").check();
    browser.button("Discard 1 record").click();
    assertThat(progress(browser)).containsText("Discarded 1 of 1 record.");
  }

  /** A job gives up only after ten minutes, so this one runs in the test, which interrupts it. */
  private void aJobThatHasEndedShowsNoWait() {
    ClusterClient cluster = box.own(ClusterClient.connect(box.broker().clientSettings(), "job"));
    ConnectorRegistry connectors =
        box.own(new ConnectorRegistry(cluster, Map.of(), Optional.empty()));
    JobPlan plan =
        JobPlan.of(
            connectors.openAndRefresh(strict.sink.name()),
            new JobPlan.JobRequest("replay", List.of(strict.id(8)), null, null, false, false));
    RequestJob job = new RequestJob(plan, false, Requester.typed("night shift", ""));
    Thread thread = new Thread(job);
    thread.start();
    try {
      strict.sink.await().until(() -> !job.report().progress().waitingFor().isEmpty());
    } finally {
      thread.interrupt();
    }
    strict.sink.await().until(() -> !thread.isAlive());

    assertThat(job.report().progress().pending()).isOne();
    assertThat(job.report().progress().waitingFor()).isEmpty();
  }

  private void aWithdrawalAnswersTheRequest() {
    String replay = ask(8, "replay", "day shift");
    openRecord(browser, strict, 8);
    page.getByRole(AriaRole.BUTTON).getByText("Withdraw").click();
    assertThat(page.locator("dialog")).containsText("A replay is pendingAsked by day shift");
    browser.button("Withdraw 1 request").click();
    assertThat(progress(browser)).containsText("Withdrawn 1 of 1 request.");

    page.navigate(console.origin + replay);
    assertThat(progress(browser)).containsText("Delivered 0 of 1 record. Withdrawn 1.");
    assertThat(outcomes(browser)).containsText(Pattern.compile("Withdrawn.*on-call"));
  }

  private void onlyTheRequestsThatStoodAreCarriedOut(ConsoleBrowser first) {
    assertThat(progress(first)).containsText("Delivered 0 of 1 record. Replaced 1.");
    assertThat(outcomes(first)).containsText(Pattern.compile("Replaced.*on-call"));
    JsonNode replaced = console.get(URI.create(first.page.url()).getPath()).ok().get("progress");
    assertThat(replaced.get("done").asInt()).isZero();
    assertThat(replaced.get("refused").asInt()).isEqualTo(1);
    first.page.close();

    awaitAmounts(strict, 6, "222");
    page.navigate(console.origin + strict.path() + "/cases");
    assertThat(browser.cases()).hasCount(1);
    assertThat(browser.cases()).containsText(strict.id(8));
    openRecord(browser, strict, 6);
    assertThat(browser.card("History"))
        .containsText(Pattern.compile("Delivered.*on-call.*Replaced.*day shift"));
  }

  private void aSupersededReplayIsNotCalledDelivered() {
    latest.sink.awaitNoLag(latest.topic);
    latest.sink.stop();
    replayAmount(browser, latest, 0, 111);
    assertThat(outcomes(browser)).containsText("Waits for the connector to run");
    box.kafka().send(latest.record(Order.good(0).withAmount(7)));
    // The task may deliver the replay or the newer record first. It carries out no request until it
    // has read all of retry-1, so an open transaction there lets the newer record win.
    box.kafka()
        .duringAbortedTransaction(
            latest.sink.name() + "-retry-1",
            () -> {
              latest.sink.resume();
              awaitAmounts(latest, 0, "7");
            });

    assertThat(progress(browser)).containsText("Delivered 0 of 1 record. Superseded 1.");
    assertThat(outcomes(browser)).containsText(Pattern.compile("Superseded.*was not written"));
    awaitAmounts(latest, 0, "7");

    // A draft names its job until the page has seen that job end. Playwright's waitForFunction
    // cannot wait here, because the page's Content Security Policy forbids its second evaluation.
    String draftNamesJob =
        "JSON.stringify(sessionStorage).includes(location.pathname.split('/').pop())";
    page.waitForCondition(() -> page.evaluate(draftNamesJob).equals(false));

    openEditor(browser, latest, 0);
    assertThat(browser.card("Your draft")).containsText("111");
  }

  private void aLongJobIsListedInPages() {
    box.kafka()
        .send(
            IntStream.range(1, 53)
                .mapToObj(i -> KafkaTestClient.record(latest.topic, Order.bad(i).structKey(), "{"))
                .toList());
    latest.sink.awaitNoLag(latest.topic);
    JsonNode plan =
        console.post(latest.path() + "/jobs", Map.of("action", "discard", "filter", Map.of())).ok();
    console.carryOut(plan, false);
    String job = "/jobs/" + plan.get("id").asText();

    page.navigate(console.origin + job);
    assertThat(outcomes(browser)).hasCount(50);
    browser.link("Next").click();
    assertThat(outcomes(browser))
        .hasText(new String[] {latest.id(52) + "Discarded", latest.id(53) + "Discarded"});
    assertThat(console.get(job + "/records?outcome=failed").ok().get("total").asInt()).isZero();
    assertThat(console.get(job + "/records?outcome=lost").error()).contains("400", "superseded");
  }

  private Orders deploy(String ordering) {
    String topic = box.topic(ordering + "_orders", 1);
    Order.createTable(box.database(), topic);
    Map<String, String> config =
        box.wrap(ConnectorConfigs.debeziumWithDeletes(box.database(), topic));
    config.put("sidetrack.ordering", ordering);
    return new Orders(box.deploy(ordering, config), topic);
  }

  private void openRecord(ConsoleBrowser tab, Orders orders, int offset) {
    tab.page.navigate(console.origin + orders.path() + "/cases/" + orders.id(offset));
    assertThat(tab.page.locator("h1")).hasText(orders.id(offset));
  }

  private Locator openEditor(ConsoleBrowser tab, Orders orders, int offset) {
    tab.page.navigate(console.origin + orders.path() + "/cases/" + orders.id(offset) + "/edit");
    return tab.page.locator("textarea").first();
  }

  private void editAmount(ConsoleBrowser tab, Orders orders, int offset, int amount) {
    Locator editor = openEditor(tab, orders, offset);
    editor.fill(editor.inputValue().replaceFirst("\"amount\": -?\\d+", "\"amount\": " + amount));
    assertThat(tab.button("Replay with changes")).isEnabled();
  }

  private void replayAmount(ConsoleBrowser tab, Orders orders, int offset, int amount) {
    editAmount(tab, orders, offset, amount);
    tab.button("Replay with changes").click();
    tab.button("Replay 1 record").click();
  }

  private JsonNode plan(Orders orders, String action, int offset) {
    Map<String, ?> wish = Map.of("action", action, "ids", List.of(orders.id(offset)));
    return console.post(orders.path() + "/jobs", wish).ok();
  }

  private JsonNode offerReplace(int offset, String action) {
    Map<String, ?> wish =
        Map.of("action", action, "ids", List.of(strict.id(offset)), "offerReplace", true);
    return console.post(strict.path() + "/jobs", wish).ok();
  }

  /**
   * Sends a colleague's request in place of any other, and returns its job's path once it is sent.
   */
  private String ask(int offset, String action, String by) {
    String job = "/jobs/" + offerReplace(offset, action).get("id").asText();
    console.post(job + "/start", Map.of("by", by, "replace", true)).ok();
    String record = strict.path() + "/cases/" + strict.id(offset);
    strict
        .sink
        .await()
        .until(() -> console.get(record).ok().at("/open/request/asker/by").asText(), by::equals);
    return job;
  }

  private void awaitAmounts(Orders orders, int orderId, String... amounts) {
    String query = "SELECT amount FROM %s WHERE id = %d".formatted(orders.topic, orderId);
    orders.sink.await().until(() -> box.database().column(query), List.of(amounts)::equals);
  }

  private static Locator progress(ConsoleBrowser tab) {
    return tab.page.locator(".progress");
  }

  private static Locator outcomes(ConsoleBrowser tab) {
    return tab.page.locator("table.outcomes tbody tr");
  }
}
