package io.sidetrack.connect.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.options.AriaRole;
import io.sidetrack.connect.cli.CountedSink;
import io.sidetrack.connect.cli.FailingOrders;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.NeedsFewConnectors;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.SharedServers;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

/** An operator's whole incident in the installed Chromium, against a real worker and PostgreSQL. */
@OnRig
@NeedsFewConnectors
class ConsolePageIT {
  private static final String KEY = "<img src=k onerror=alert(1)>";
  private static final String HEADER = "<script>alert(2)</script>";
  private static final String CUSTOMER = "</textarea><img src=v onerror=alert(3)>";

  /** A JavaScript number would round this value. */
  private static final long LARGE_ID = (1L << 53) + 1;

  private ConsoleBrowser browser;
  private Page page;
  private String topic;
  private DeployedConnector sink;

  @Test
  void findsACauseEditsARecordAndSeesItsRow(Sandbox box) {
    topic = box.topic("orders", 1);
    Order.createTable(box.database(), topic);
    ProducerRecord<byte[], byte[]> marked =
        KafkaTestClient.record(topic, KEY, new Order(LARGE_ID, CUSTOMER, -250).json());
    marked.headers().add("<b>name</b>", KafkaTestClient.bytes(HEADER + "\u202e"));
    box.kafka().send(marked);
    box.kafka().send(Order.records(topic, List.of(Order.good(1), Order.bad(2), Order.bad(3))));
    sink = box.deploy(box.wrap(ConnectorConfigs.debezium(box.database(), topic)));
    sink.awaitNoLag(topic);
    ConsoleProcess console = box.own(ConsoleProcess.start(box.broker(), ""));
    openBrowser(box, console);

    signInOnlyWithTheLink(console);
    findTheCause();
    seeMarkupAsText();
    editAndReplay();
    assertThat(box.database().rows("SELECT id, customer, amount FROM " + topic + " WHERE id > 1"))
        .containsExactly(List.of(Long.toString(LARGE_ID), CUSTOMER, "250"));
    replayTheWholeCause();
    discardASelectionByKeyboard(console);
    readTheAuditTrail();

    assertThat(browser.complaints()).isEmpty();
  }

  @Test
  void showsEachConnectorsTrueState(Sandbox box) {
    String connect = SharedServers.worker().api().url();
    ConsoleProcess console =
        box.own(ConsoleProcess.start(box.broker(), "", "--connect-url", connect));
    openBrowser(box, console);
    page.navigate(console.link);

    seeAFailedTaskAndThenADeletion(box, console);
    seeAPauseWithItsLag(box, console);

    assertThat(browser.complaints()).isEmpty();
  }

  @Test
  void skipsAHeldRecordAndARetryingCase(Sandbox box) {
    FailingOrders orders = FailingOrders.deploy(box, 1);
    String name = orders.sink().name();
    ConsoleProcess console = box.own(ConsoleProcess.start(box.broker(), ""));
    openBrowser(box, console);
    orders.holdAt(6);

    page.navigate(console.link);
    browser.link(name).click();
    assertThat(page.locator("h1")).hasText(name);
    assertThat(page.locator(".notice")).containsText("Probes");
    assertThat(page.locator(".notice"))
        .containsText(
            "If only this record is at fault: sidetrack skip " + name + " " + orders.id(5));
    browser.link(orders.id(5)).click();
    assertThat(page.locator("main")).containsText("Delivery is held at this record.");
    confirmSkip(browser.button("Skip this record"));
    orders.awaitRows(10);

    orders.retry(1);
    page.navigate(console.origin + "/connectors/" + name + "/cases/" + orders.id(11));
    confirmSkip(browser.button("Skip"));

    browser.link("Audit trail").click();
    assertThat(page.locator("table.events tbody tr"))
        .hasText(
            new Pattern[] {
              Pattern.compile("Dead letter.*@11.*on-call Typed“not ours”"),
              Pattern.compile("Asked.*@11Skip"),
              Pattern.compile("Dead letter.*@5.*on-call Typed“not ours”"),
              Pattern.compile("Asked.*@5Skip")
            });
    assertThat(browser.complaints()).isEmpty();
  }

  private void seeAFailedTaskAndThenADeletion(Sandbox box, ConsoleProcess console) {
    CountedSink counted = new CountedSink(box, "counted", 3).withFailingTask(1, HEADER).deploy();
    counted.failTheTask();
    String name = counted.sink().name();

    page.navigate(console.origin + "/connectors/" + name);
    assertThat(page.locator(".heading"))
        .containsText(Pattern.compile("FailedLag 0 · Last delivery .* ago"));
    Locator tasks = page.locator("table.tasks tbody tr");
    assertThat(tasks.locator(".pill"))
        .hasText(
            Stream.of("Flowing|Idle", "Failed", "Flowing|Idle")
                .map(Pattern::compile)
                .toArray(Pattern[]::new));
    assertThat(tasks.nth(1)).containsText("ConnectException");
    assertNoMarkup();

    counted.sink().delete();
    assertThat(page.locator(".heading .pill")).hasText("Deleted");
    assertThat(page.locator(".notice")).containsText("sidetrack forget " + name);
    assertThat(console.get("/connectors/" + name).ok().at("/connector/flow").asText())
        .isEqualTo("not-running");
  }

  private void seeAPauseWithItsLag(Sandbox box, ConsoleProcess console) {
    CountedSink paused = new CountedSink(box, "paused", 1).deploy().deliver(1);
    paused.sink().pause();
    paused.send(1_200);
    page.navigate(console.origin + "/connectors/" + paused.sink().name());
    assertThat(page.locator(".heading")).containsText("PausedLag 1,200");
    page.navigate(console.origin);
    assertThat(
            page.locator("table.connectors tr")
                .filter(new Locator.FilterOptions().setHasText(paused.sink().name())))
        .containsText(Pattern.compile("Paused1,200.* min ago"));
  }

  private void confirmSkip(Locator button) {
    button.click();
    page.getByLabel("Reason").fill("not ours");
    page.getByLabel("Your name").fill("on-call");
    browser.button("Skip 1 record").click();
    assertThat(page.locator(".progress")).containsText("Skipped 1 of 1 record.");
  }

  private void openBrowser(Sandbox box, ConsoleProcess console) {
    browser = ConsoleBrowser.open(box, console.origin);
    page = browser.page;
  }

  private void signInOnlyWithTheLink(ConsoleProcess console) {
    page.navigate(console.origin);
    page.getByLabel("Token").fill("a-wrong-token");
    page.keyboard().press("Enter");
    assertThat(page.locator("main")).containsText("That is not this console’s token");

    page.navigate(console.link);
    assertThat(page.locator("h1")).hasText("Overview");
    assertThat(page.url()).doesNotContain(console.token);
  }

  private void findTheCause() {
    browser.link(sink.name()).click();
    assertThat(page.locator(".tile .value").first()).hasText("3");
    assertThat(page.getByRole(AriaRole.IMG).last())
        .hasAccessibleName(Pattern.compile("^3 dead letters"));
    Locator cause = page.locator("table.causes tbody tr");
    assertThat(cause).containsText("23514");
    cause.getByRole(AriaRole.LINK).first().click();
    assertThat(browser.cases()).hasCount(3);

    page.keyboard().press("/");
    page.keyboard().type("ONERROR");
    page.keyboard().press("Enter");
    assertThat(browser.cases()).hasCount(1);
    page.reload();
    assertThat(browser.cases()).hasCount(1);
  }

  private void seeMarkupAsText() {
    assertThat(browser.cases()).containsText(KEY);
    assertNoMarkup();
    browser.link(topic + "-0@0").click();
    assertThat(browser.card("Key")).containsText(KEY);
    assertThat(browser.card("Value")).containsText(CUSTOMER);
    assertThat(browser.card("Headers")).containsText("<b>name</b>" + HEADER + "\\u202e");
    assertThat(browser.card("Error").locator(".root-cause")).containsText(CUSTOMER);
    assertNoMarkup();
  }

  private void editAndReplay() {
    page.keyboard().press("e");
    Locator editor = page.locator("textarea").first();
    String original = editor.inputValue();

    editor.fill(original.replace("-250", "\"plenty\""));
    assertThat(browser.card("Changes")).containsText(Pattern.compile("Cannot be replayed.*amount"));
    assertThat(browser.button("Replay with changes")).isDisabled();

    editor.fill(original.replace("-250", "250"));
    assertThat(page.locator(".diff > *")).hasText(new String[] {"value.amount", "- -250", "+ 250"});
    assertNoMarkup();
    browser.button("Replay with changes").click();
    page.getByLabel("Reason").fill("<b>wrong sign</b>");
    page.getByLabel("Your name").fill("on-call");
    browser.button("Replay 1 record").click();
    assertThat(page.locator(".progress")).containsText("Delivered 1 of 1 record.");
  }

  private void replayTheWholeCause() {
    browser.link("Back to " + sink.name()).click();
    browser.button("Replay").click();
    browser.button("Replay 2 records").click();
    assertThat(page.locator(".progress")).containsText("Delivered 0 of 2 records.");
    assertThat(browser.card("What did not go through")).containsText(topic + "_amount_check");
  }

  private void discardASelectionByKeyboard(ConsoleProcess console) {
    page.navigate(console.origin + "/connectors/" + sink.name() + "/cases");
    assertThat(browser.cases()).hasCount(2);
    List.of("j", "j", "x", "d").forEach(page.keyboard()::press);
    assertThat(page.getByLabel("Reason")).isFocused();
    page.keyboard().press("Enter");
    assertThat(page.locator(".progress")).containsText("Discarded 1 of 1 record.");

    page.goBack();
    assertThat(browser.cases()).hasCount(1);
    assertThat(browser.cases()).containsText(topic + "-0@2");
  }

  private void readTheAuditTrail() {
    page.keyboard().press("3");
    browser.link("Closed").click();
    assertThat(page.locator("table.events tbody tr"))
        .hasText(
            new Pattern[] {
              Pattern.compile("Discarded.*@3on-call"),
              Pattern.compile("Delivered.*@0Changes value.amounton-call Typed“<b>wrong sign</b>”")
            });
    assertNoMarkup();
  }

  private void assertNoMarkup() {
    assertThat(page.locator("main :is(img, script, b)")).hasCount(0);
  }
}
