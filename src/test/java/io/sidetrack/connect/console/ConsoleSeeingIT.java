package io.sidetrack.connect.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Route;
import io.sidetrack.connect.cli.Cli;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.Database;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.NeedsFewConnectors;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Postgres;
import io.sidetrack.connect.rig.Sandbox;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

/** What the console shows is current, can be found, and stays in place under the user's hands. */
@OnRig
@NeedsFewConnectors
class ConsoleSeeingIT {
  private static final String TRIGGER_MESSAGE = "Credit limit exceeded for";
  private static final Pattern DELIVERING = Pattern.compile("Flowing|Idle");

  private Sandbox box;
  private Cli cli;
  private Postgres postgres;
  private String topic;
  private DeployedConnector sink;
  private ConsoleProcess console;
  private ConsoleBrowser browser;
  private Page page;

  @Test
  void showsWhatIsTrueAndKeepsTheUsersPlace(Sandbox sandbox) {
    box = sandbox;
    cli = new Cli(box.broker().bootstrapServers());
    deployWithThreeCauses();
    console = box.own(ConsoleProcess.start(box.broker(), ""));
    browser = ConsoleBrowser.open(box, console.origin);
    page = browser.page;
    page.clock().install();
    page.navigate(console.link);

    seeATriggersOwnMessage();
    listTheCasesThatWaitBehindACause();
    searchForWhatThePagesShow();
    getHintsForMistypedConditions();
    keepTheFocusOnACauseThatIsOvertaken();
    keepTypedTextTicksAndScroll();
    returnToTheRow();
    loseATickedCaseWithoutFallingOnAll();
    findAClosedCasesHistory();
    String job = seeAnOutageAndItsEndOnEveryView();
    readStackedRowsOnAPhone(job);
    seeABarWhileTheConsoleIsFrozen();
    letASlowFirstReadFinish();
    seeNoOldChartAsCurrent();
    listARequestThatNamesNobody();
    seeNoOpenCasesAndAnUnknownPage();

    assertThat(browser.complaints()).isEmpty();
  }

  /**
   * The sink refuses offset 0 for its repeated header. Offsets 1 and 2 break the trigger, 3 breaks
   * the check, and 4 to 6 wait behind offset 3.
   */
  private void deployWithThreeCauses() {
    postgres = box.own(Postgres.launch());
    Database database = postgres.createDatabase("seeing");
    topic = box.topic("orders", 1);
    Order.createTable(database, topic);
    database.execute(
        """
        CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS
          $$ BEGIN RAISE EXCEPTION '%s %%', NEW.customer; END $$;
        CREATE TRIGGER credit BEFORE INSERT ON %s FOR EACH ROW
          WHEN (NEW.amount > 100000) EXECUTE FUNCTION refuse()"""
            .formatted(TRIGGER_MESSAGE, topic));
    List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
    LongStream.of(16, 17, 18)
        .forEach(id -> records.add(new Order(id, "cust-" + id, 999_999).record(topic)));
    records.get(0).headers().add("hop", KafkaTestClient.bytes("gateway"));
    records.get(0).headers().add("hop", KafkaTestClient.bytes("ledger"));
    records.add(Order.bad(1).record(topic));
    box.kafka().send(records);
    Map<String, String> config = ConnectorConfigs.debezium(database, topic);
    config.put("sidetrack.ordering", "strict");
    config.put("sidetrack.retry.delays", "100ms");
    config.put("sidetrack.hold.backoff.max", "1s");
    sink = box.deploy(box.wrap(config));
    box.kafka().send(Order.records(topic, List.of(Order.good(1), Order.good(1), Order.good(1))));
    box.kafka().send(Order.goodRecords(topic, 50, 59));
    cli.awaitCases(sink, 4, 3);
  }

  private void seeATriggersOwnMessage() {
    browser.link(sink.name()).click();
    assertThat(causes().first())
        .containsText("For example: ERROR: " + TRIGGER_MESSAGE + " cust-17");
    assertThat(cli.run("status", sink.name()).out()).contains(TRIGGER_MESSAGE);
    assertThat(cli.run("status", sink.name(), "--json").out()).doesNotContain(TRIGGER_MESSAGE);
    assertThat(sink.events(Event.Type.DEAD_LETTER).toString())
        .contains("P0001")
        .doesNotContain(TRIGGER_MESSAGE);
  }

  private void listTheCasesThatWaitBehindACause() {
    String cause = cause("23514").locator(".tags .mono").innerText();
    cause("23514").locator("a").first().click();
    assertThat(browser.cases()).hasCount(4);
    browser.link("Waiting").click();
    assertListed(4, 5, 6);
    browser.button("Discard all").click();
    assertThat(page.locator("dialog")).containsText("Discard 3 records");
    page.keyboard().press("Escape");

    assertThat(cli.run("list", sink.name(), "--cause", cause, "--state", "waiting").out())
        .contains(id(4), id(5), id(6));
    assertThat(cli.run("list", sink.name(), "--cause", cause).out())
        .contains(id(3))
        .doesNotContain(id(4));
  }

  private void searchForWhatThePagesShow() {
    open("/cases/" + id(1));
    String printed = "\"customer\": \"cust-17\"";
    assertThat(browser.card("Value")).containsText(printed);
    open("/cases");
    search(browser.cases().nth(3).locator("td[data-label=Error]").innerText());
    assertListed(3);
    search(printed);
    assertListed(1);
    search("gateway");
    assertListed(0);
  }

  private void getHintsForMistypedConditions() {
    Map<String, String> corrections =
        Map.of(
            "value.customer = 'x'", "value.customer == 'x'",
            "value.id > 1 and value.id < 9", "value.id > 1 && value.id < 9",
            "customer == 'y'", "value.customer == 'y'",
            "key == 17", "key == '17'");
    page.getByLabel("Search by").selectOption("where");
    corrections.forEach(
        (typed, meant) -> {
          search(typed);
          assertThat(page.locator(".card .notice")).containsText("Try: " + meant);
          assertThat(searchField()).isFocused();
          assertThat(cli.run("list", sink.name(), "--where", typed).err())
              .contains("Try: " + meant);
        });
    search("key == '17'");
    assertListed(1);
  }

  private void keepTheFocusOnACauseThatIsOvertaken() {
    open("");
    assertThat(causes()).hasCount(3);
    page.keyboard().press("j");
    sendBadOrders(100, 129);
    assertThat(causes().first()).containsText("23514");
    assertThat(cause("P0001").locator("a").first()).isFocused();
    page.keyboard().press("d");
    assertThat(page.locator("dialog")).containsText("Discard 2 records");
    assertThat(page.locator("dialog")).containsText("P0001");
    page.keyboard().press("Escape");
  }

  private void keepTypedTextTicksAndScroll() {
    open("/cases");
    page.getByLabel("Select " + id(2), new Page.GetByLabelOptions().setExact(true)).check();
    searchField().fill("half typed");
    page.keyboard().press("ArrowLeft");
    page.evaluate("scrollTo(0, 400)");
    sendBadOrders(130, 130);
    assertThat(browser.cases()).hasCount(38);

    // The browser moves the position by the height of any notice that comes or goes above it.
    assertThat(((Number) page.evaluate("scrollY")).intValue()).isBetween(150, 650);
    page.keyboard().type("!");
    assertThat(searchField()).hasValue("half type!d");
    assertThat(page.locator("tbody tr:has(:checked)")).containsText(id(2));
  }

  private void returnToTheRow() {
    Locator last = browser.link(id(47));
    last.click();
    page.locator("summary").first().click();
    page.locator(".root-cause").selectText();
    refresh();
    assertThat(page.locator("details[open]")).hasCount(1);
    assertThat((String) page.evaluate("getSelection().toString()")).contains("amount_check");

    page.goBack();
    assertThat(last).isFocused();
    assertThat(last).isInViewport();
  }

  private void loseATickedCaseWithoutFallingOnAll() {
    assertThat(page.locator(".selection")).containsText("1 selected");
    browser.button("Replay selected").focus();
    cli.run("discard", sink.name(), id(2), "--reason", "a duplicate", "--yes").ok();
    refresh();
    assertThat(page.locator(".selection")).containsText("1 selected case left this page.");
    assertThat(page.locator("main")).isFocused();
    assertThat(browser.button("Replay all")).hasCount(0);

    browser.button("Clear the selection").click();
    assertThat(browser.button("Replay all")).isVisible();
    List.of("Enter", "r", "j", "d").forEach(page.keyboard()::press);
    assertThat(page.locator("dialog")).hasCount(0);
  }

  private void findAClosedCasesHistory() {
    assertThat(browser.link(id(20))).isVisible();
    search(id(2));
    assertThat(page.locator(".history")).containsText(Pattern.compile("Discarded.*a duplicate"));
    assertThat(browser.cases()).hasCount(0);
    assertThat(browser.button("Discard all")).hasCount(0);
  }

  private void readStackedRowsOnAPhone(String job) {
    page.setViewportSize(390, 800);
    open("");
    assertThat(causes().first()).containsText(topic + "_amount_check");
    assertNothingIsCutOff("causes");
    for (String view : List.of("cases", "events", "cases/" + id(0))) {
      open("/" + view);
      assertNothingIsCutOff(view.replaceFirst("s/.*", ""));
    }
    page.navigate(console.origin);
    assertNothingIsCutOff("overview");
    page.navigate(job);
    assertNothingIsCutOff("job");
    page.setViewportSize(1280, 720);
  }

  private void assertNothingIsCutOff(String view) {
    assertThat(page.locator("tbody td").first()).isVisible();
    browser.screenshot("narrow-" + view);
    assertThat(
            page.evaluate(
                """
                [...document.querySelectorAll('html, .scroll, td, td .strong')]
                  .filter((e) => e.scrollWidth > e.clientWidth + 1 || e.getBoundingClientRect().right > 390
                    || (e.matches('.clamp') && e.scrollHeight > e.clientHeight + 1))
                  .map((e) => e.textContent)"""))
        .as(view)
        .isEqualTo(List.of());
  }

  /**
   * A double click on the blank space beside the overview's heading leaves a selection there.
   * Returns the URL of a job.
   */
  private String seeAnOutageAndItsEndOnEveryView() {
    page.navigate(console.origin);
    List<Locator> pills = new ArrayList<>();
    for (String view :
        List.of("/cases", "/events", "/cases/" + id(0), "/cases/" + id(0) + "/edit")) {
      Page tab = browser.newTab().page;
      tab.navigate(console.origin + "/connectors/" + sink.name() + view);
      pills.add(tab.locator(view.contains("@") ? "#connector-state .pill" : ".heading .pill"));
    }
    pills.add(page.locator("tbody tr:has(a:text-is('" + sink.name() + "')) .pill"));
    page.locator("h1").dblclick();
    assertThat(page.evaluate("getSelection().isCollapsed")).isEqualTo(false);
    pills.forEach(pill -> assertThat(pill).hasText(DELIVERING));
    Locator draft = pills.get(3).page().locator("textarea").first();
    draft.fill("a draft");

    postgres.stop();
    box.kafka().send(Order.goodRecords(topic, 60, 60));
    pills.forEach(pill -> assertThat(pill).hasText("Holding"));
    Page job = replayInAnotherTab(id(1));
    pills.add(job.locator("#connector-state .pill"));
    assertThat(pills.get(5)).hasText("Holding");
    assertThat(pills.get(0).page().locator(".pending-request"))
        .containsText(Pattern.compile("Replay asked by on-call.*waits for"));
    postgres.start();
    pills.forEach(pill -> assertThat(pill).hasText(DELIVERING));

    assertThat(draft).hasValue("a draft");
    assertThat(draft).isFocused();
    assertThat(job.locator(".progress")).containsText("Delivered 0 of 1 record.");
    pills.stream().map(Locator::page).filter(tab -> !tab.equals(page)).forEach(Page::close);
    return job.url();
  }

  private Page replayInAnotherTab(String id) {
    ConsoleBrowser tab = browser.newTab();
    tab.page.navigate(console.origin + "/connectors/" + sink.name() + "/cases/" + id);
    tab.button("Replay").click();
    tab.page.getByLabel("Your name").fill("on-call");
    tab.button("Replay 1 record").click();
    tab.page.waitForURL("**/jobs/*");
    return tab.page;
  }

  /** The page's clock runs for just 15 s after the freeze, so a later bar would never appear. */
  private void seeABarWhileTheConsoleIsFrozen() {
    page.clock().pauseAt(((Number) page.evaluate("Date.now()")).longValue() + 120_000);
    open("/cases");
    assertThat(browser.cases().first()).isVisible();
    assertThat(bar()).isHidden();
    console.process.freeze();
    try {
      page.clock().runFor(15_000);
      assertThat(bar()).containsText("Not updated since");
    } finally {
      console.process.thaw();
    }
    assertThat(bar()).isHidden();
  }

  /** The page's clock is still paused, so only the test moves it. */
  private void letASlowFirstReadFinish() {
    List<Route> unanswered = new ArrayList<>();
    page.route("**/api/connectors/*/events*", unanswered::add);
    browser.link("Audit trail").click();
    page.waitForCondition(() -> !unanswered.isEmpty());
    page.clock().fastForward("05:00");
    assertThat(bar()).containsText("reading a large connector");
    page.waitForCondition(() -> unanswered.size() > 1);

    unanswered.get(0).resume();
    assertThat(page.locator("table.events")).isVisible();

    // The second read takes 20 s. No other starts beside it, nor in the 20 s after it.
    page.clock().fastForward(20_000);
    assertThat(bar()).isVisible();
    unanswered.get(1).resume();
    assertThat(bar()).isHidden();
    page.clock().fastForward(15_000);
    assertThat(bar()).containsText("refreshes less often");
    assertThat(unanswered).hasSize(2);
    page.clock().fastForward(5000);
    page.waitForCondition(() -> unanswered.size() == 3);
    page.unrouteAll();
    page.clock().resume();
  }

  private void seeNoOldChartAsCurrent() {
    open("");
    assertThat(page.locator(".chart")).isVisible();
    List<Route> unanswered = new ArrayList<>();
    page.route("**/api/failures*", unanswered::add);
    page.clock().fastForward(30_000);
    Locator chart = browser.card("Failures over time");
    assertThat(chart).containsText("Reading the events…");

    unanswered.get(0).abort();
    refresh();
    assertThat(chart).containsText("The console does not answer");
    page.unrouteAll();
  }

  /** The list may give a request with no asker, so the test takes the place of the server. */
  private void listARequestThatNamesNobody() {
    String path = "/connectors/" + sink.name() + "/cases";
    JsonNode list = console.get(path).ok();
    list.withObject("/cases/rows/0")
        .putObject("request")
        .put("action", "replay")
        .put("waitingFor", "a task");
    page.route(
        "**/api" + path,
        route -> route.fulfill(new Route.FulfillOptions().setBody(list.toString())));
    open("/cases");
    assertThat(page.locator(".pending-request")).hasText("Replay pendingIt waits for a task");
    page.unrouteAll();
  }

  private void seeNoOpenCasesAndAnUnknownPage() {
    cli.awaitCases(sink, 34, 3);
    cli.run("discard", sink.name(), "--state", "dead", "--yes").ok();
    cli.awaitCases(sink, 0, 0);
    open("");
    assertThat(browser.card("Causes")).containsText("No open cases");

    page.navigate(console.origin + "/foo");
    assertThat(page.locator("main h2")).hasText("Not found");
    assertThat(browser.link("All connectors")).isVisible();
  }

  private void sendBadOrders(long first, long last) {
    long dead = 4 + last - 99;
    box.kafka().send(Order.range(topic, first, last, id -> Order.bad(id).json()));
    cli.awaitCases(sink, (int) dead, 3);
    refresh();
  }

  /** Skips the wait for the page's next refresh, and waits for the redraw, which sets the title. */
  private void refresh() {
    page.evaluate("document.title = 'Not redrawn'");
    page.clock().fastForward(5000);
    assertThat(page).not().hasTitle("Not redrawn");
  }

  private void search(String text) {
    searchField().fill(text);
    page.keyboard().press("Enter");
    assertThat(page.locator("main[aria-busy]")).hasCount(0);
  }

  private void assertListed(long... offsets) {
    assertThat(browser.cases().locator("a.mono"))
        .hasText(LongStream.of(offsets).mapToObj(this::id).toArray(String[]::new));
  }

  private void open(String view) {
    page.navigate(console.origin + "/connectors/" + sink.name() + view);
  }

  private String id(long offset) {
    return topic + "-0@" + offset;
  }

  private Locator causes() {
    return page.locator("table.causes tbody tr");
  }

  private Locator cause(String code) {
    return causes().filter(new Locator.FilterOptions().setHasText(code));
  }

  private Locator searchField() {
    return page.locator("input[type=search]");
  }

  private Locator bar() {
    return page.locator("#offline");
  }
}
