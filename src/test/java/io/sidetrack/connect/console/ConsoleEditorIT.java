package io.sidetrack.connect.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.options.AriaRole;
import io.sidetrack.connect.cli.Cli;
import io.sidetrack.connect.format.AvroBytes;
import io.sidetrack.connect.format.RegistryDouble;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.NeedsFewConnectors;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

/** The console's editor in Chromium, against real Debezium sinks on PostgreSQL. */
@OnRig
@NeedsFewConnectors
class ConsoleEditorIT {
  private static final String AVRO_ORDER =
      """
      {"type":"record","name":"Order","fields":[{"name":"id","type":"long"},\
      {"name":"customer","type":"string"},{"name":"amount","type":"long"}]}""";

  private Sandbox box;
  private Cli cli;
  private ConsoleProcess console;
  private ConsoleBrowser browser;
  private Page page;
  private RegistryDouble registry;

  /** Reads keys and values with JsonConverter's envelope, and deletes the row of a tombstone. */
  private Sink enveloped;

  /** Reads keys as text, and values as Avro or JSON. */
  private Sink mixed;

  private record Sink(DeployedConnector connector, String topic, Map<String, String> config) {
    String id(int offset) {
      return topic + "-0@" + offset;
    }
  }

  @Test
  void anEditLandsOrIsRefusedBeforeSending(Sandbox box) {
    this.box = box;
    cli = new Cli(box.broker().bootstrapServers());
    enveloped = deployEnveloped();
    mixed = deployMixed();
    console = box.own(ConsoleProcess.start(box.broker(), ""));
    browser = ConsoleBrowser.open(box, console.origin);
    page = browser.page;
    page.clock().install();
    browser.signIn(console);
    cli.awaitCases(enveloped.connector, 9, 0);
    cli.awaitCases(mixed.connector, 5, 0);

    theEditorNamesARegistryThatIsDown();
    aNullValueIsADeleteWithItsOwnConfirmation();
    plainJsonIsRefusedAndItsEnvelopeLands();
    aKeylessRecordGetsAnEnvelopedKey();
    anEnvelopeGainsAField();
    typedTextReplacesAnUnknownAvroId();
    aLatin1ByteIsMendedAndANullKeyTakesText();
    aDraftSurvivesAReloadAndALink();
    aDraftSurvivesALostRace();
    aCaseWithAPendingRequestCanBeEdited();
    aFailedEditStartsAgainFromTheOriginal();
    aClosedCaseKeepsItsEditsAndCanBeRestored();
    restoringATombstoneIsADelete();
    aConverterThatIsNotAtHandGivesNoGreenCheck();
    signingOutDropsTheDraft();

    assertThat(browser.complaints()).isEmpty();
  }

  private Sink deployEnveloped() {
    String topic = box.topic("enveloped", 1);
    Order.createTable(box.database(), topic);
    box.database().execute("INSERT INTO " + topic + " VALUES (1, 'good', 1)");
    for (int id = 1; id <= 8; id++) {
      Order bad = Order.bad(id);
      String value = id == 2 ? Order.good(id).plainJson() : bad.json();
      box.kafka().send(KafkaTestClient.record(topic, id == 3 ? null : bad.structKey(), value));
    }
    box.kafka().send(new ProducerRecord<>(topic, KafkaTestClient.bytes("{broken"), null));
    Map<String, String> config =
        box.wrap(ConnectorConfigs.debeziumWithDeletes(box.database(), topic));
    // No built-in rule knows the error for a missing key, so that record would be retried first.
    config.put("sidetrack.rules", "all");
    config.put("sidetrack.rules.all.when", "true");
    config.put("sidetrack.rules.all.verdict", "dead-letter");
    return new Sink(box.deploy("enveloped", config), topic, config);
  }

  private Sink deployMixed() {
    String topic = box.topic("mixed", 1);
    Order.createTable(box.database(), topic);
    registry = box.own(RegistryDouble.launch());
    int known = registry.register(topic + "-value", AVRO_ORDER);
    byte[] latin1 = "{\"id\":3,\"customer\":\"José\",\"amount\":3}".getBytes(ISO_8859_1);
    for (byte[] value :
        List.of(
            AvroBytes.record(known, AVRO_ORDER, 1L, "c", -1L),
            AvroBytes.record(999, AVRO_ORDER, 2L, "c", 200L),
            latin1,
            AvroBytes.record(known, AVRO_ORDER, 4L, "c", -4L),
            AvroBytes.record(known, AVRO_ORDER, 5L, "c", -5L))) {
      box.kafka().send(new ProducerRecord<>(topic, null, value));
    }
    Map<String, String> plain = ConnectorConfigs.debezium(box.database(), topic);
    plain.put("value.converter", "io.sidetrack.connect.FallbackConverter");
    plain.put("value.converter.schema.registry.url", registry.url());
    plain.put("value.converter.json.schema.subject", topic + "-value");
    Map<String, String> config = box.wrap(plain);
    return new Sink(box.deploy("mixed", config), topic, config);
  }

  private void theEditorNamesARegistryThatIsDown() {
    registry.intercept(request -> new RegistryDouble.Reply(503, "{}"));
    openEditor(mixed, 0);
    assertThat(page.locator("main")).containsText("cannot be decoded without the schema registry");
    assertThat(page.locator("main")).containsText("503");
    assertThat(page.locator("textarea")).hasCount(0);
    browser.screenshot("editor-registry");
    Map<String, String> noEditor = Map.of("VISUAL", "false");
    assertThat(cli.spawn(noEditor, "replay", mixed.connector.name(), mixed.id(0), "--edit").err())
        .contains("503");

    registry.intercept(request -> null);
    page.clock().fastForward(5000);
    replaceInValue("-1", "1");
    replayAndSeeItDelivered();
  }

  private void aNullValueIsADeleteWithItsOwnConfirmation() {
    openEditor(enveloped, 0);
    value().fill("null");
    assertThat(changes()).containsText("This is a delete");
    assertThat(page.locator(".notice.good")).hasCount(0);
    browser.screenshot("editor-delete");

    browser.button("Replay as a delete").click();
    page.getByLabel("Your name").fill("on-call");
    Locator confirm = page.locator("dialog footer button").last();
    confirm.click();
    assertThat(page.getByLabel("Yes, delete")).isFocused();
    assertThat(column(enveloped, "customer", 1)).containsExactly("good");

    page.getByLabel("Yes, delete").check();
    confirm.click();
    assertThat(page.locator(".progress")).containsText("Delivered 1 of 1 record.");
    assertThat(column(enveloped, "customer", 1)).isEmpty();
  }

  private void plainJsonIsRefusedAndItsEnvelopeLands() {
    openEditor(enveloped, 1);
    replaceInValue("102", "22");
    assertThat(changes()).containsText("needs the envelope");
    assertThat(browser.button("Replay with changes")).isDisabled();

    value().fill(Order.good(2).json());
    assertThat(changes()).containsText("json in an envelope");
    browser.button("Throw the draft away").click();
    browser.card("Value").getByText("Edit it in its envelope").click();
    assertThat(changes()).containsText("json in an envelope");
    browser.screenshot("editor-envelope");
    replayAndSeeItDelivered();
    assertThat(column(enveloped, "amount", 2)).containsExactly("102");
  }

  private void aKeylessRecordGetsAnEnvelopedKey() {
    openEditor(enveloped, 2);
    replaceInValue("-103", "103");
    key().fill("{\"id\": 3}");
    assertThat(changes()).containsText("could not read the key");

    key().fill(Order.bad(3).structKey());
    replayAndSeeItDelivered();
    assertThat(column(enveloped, "amount", 3)).containsExactly("103");
  }

  private void anEnvelopeGainsAField() {
    box.database().execute("ALTER TABLE " + enveloped.topic + " ADD fee numeric");
    openEditor(enveloped, 3);
    replaceInValue("-104", "104, \"fee\": 1.50");
    replayAndSeeItDelivered();
    assertThat(column(enveloped, "fee", 4)).containsExactly("1.50");
  }

  private void typedTextReplacesAnUnknownAvroId() {
    openEditor(mixed, 1);
    assertThat(browser.card("Value")).containsText("999");
    value().fill("{\"id\": 2, \"customer\": \"typed\", \"amount\": 2}");
    replayAndSeeItDelivered();
    assertThat(column(mixed, "customer", 2)).containsExactly("typed");
  }

  private void aLatin1ByteIsMendedAndANullKeyTakesText() {
    openEditor(mixed, 2);
    browser.button("Read it as Latin-1 text").click();
    key().fill("cust-17");
    assertThat(page.locator(".diff")).containsText("+ \"cust-17\"");
    page.setViewportSize(390, 800);
    browser.screenshot("editor-narrow");
    page.setViewportSize(1280, 720);
    replayAndSeeItDelivered();
    assertThat(column(mixed, "customer", 3)).containsExactly("José");
  }

  private void aDraftSurvivesAReloadAndALink() {
    openEditor(enveloped, 4);
    String draft = replaceInValue("-105", "555");
    page.reload();
    assertThat(value()).hasValue(draft);
    browser.link("Back to the record").click();
    assertThat(page.locator("textarea")).hasCount(0);
    page.goBack();
    assertThat(value()).hasValue(draft);
    assertThat((String) page.evaluate("JSON.stringify(localStorage)")).doesNotContain("555,");

    replayAndSeeItDelivered();
    awaitNoDrafts();
  }

  private void aDraftSurvivesALostRace() {
    openEditor(enveloped, 5);
    String untouchedKey = key().inputValue();
    String draft = replaceInValue("-106", "666");
    assertThat(changes()).containsText("The connector can read this");

    Object[] replay = {"replay", enveloped.connector.name(), enveloped.id(5), "-y"};
    run(replay, "--set", "amount=-1", "--set", "key={'id': 60}");
    page.clock().fastForward(5000);
    assertThat(page.locator("main"))
        .containsText("has been tried again since you began this draft");
    assertThat(value()).hasValue(draft);
    assertThat(key()).hasValue(untouchedKey);
    assertThat(page.locator(".diff del")).hasText(new String[] {"- 60", "- -1"});
    browser.screenshot("editor-race");

    value().fill(draft + " ");
    page.reload();
    assertThat(page.locator(".about-draft")).containsText("has been tried again");
    assertThat(key()).hasValue(untouchedKey);
    browser.link("Start from the original").click();
    assertThat(browser.link("Start from the last edit")).isVisible();
    replaceInValue("-106", "777");

    cli.run("discard", enveloped.connector.name(), enveloped.id(5), "-y").ok();
    page.clock().fastForward(5000);
    assertThat(page.locator("main")).containsText("it was discarded at the request of");
    assertThat(browser.card("Your draft")).containsText("666");
    assertThat(browser.card("Your draft from the original")).containsText("777");
    browser.screenshot("editor-closed");
    browser.button("Throw the draft away").first().click();
    assertThat(browser.card("Your draft")).hasCount(0);
    assertThat(page.locator("main")).isFocused();
    browser.button("Throw the draft away").click();
    awaitNoDrafts();
  }

  private void aCaseWithAPendingRequestCanBeEdited() {
    String name = enveloped.connector.name();
    enveloped.connector.pause();
    enveloped
        .connector
        .await()
        .until(() -> enveloped.connector.taskStates().equals(List.of("PAUSED")));
    cli.run("replay", name, enveloped.id(7), "--set", "amount=111", "-y", "--wait", "0");
    page.navigate(console.origin + "/connectors/" + name + "/cases/" + enveloped.id(7));
    assertThat(page.locator(".notice")).containsText("It waits for the connector to be resumed.");
    assertThat(browser.card("History").locator("li").first())
        .containsText("Replay with an editChanges value.amount");
    browser.screenshot("record-pending");

    openEditor(enveloped, 7);
    replaceInValue("-108", "222");
    browser.button("Replay with changes").click();
    page.getByLabel("Your name").fill("on-call");
    page.getByRole(AriaRole.CHECKBOX, new Page.GetByRoleOptions().setName("Replace")).check();
    browser.button("Replay 1 record").click();
    assertThat(page.locator(".progress")).isVisible();
    enveloped.connector.resume();
    assertThat(page.locator(".progress")).containsText("Delivered 1 of 1 record.");
    assertThat(column(enveloped, "amount", 8)).containsExactly("222");
  }

  private void aFailedEditStartsAgainFromTheOriginal() {
    openEditor(enveloped, 6);
    replaceInValue("-107", "-999");
    replay("Replay with changes", "Delivered 0 of 1 record.");

    openEditor(enveloped, 6);
    assertThat(browser.link("Start from the original")).isVisible();
    browser.link("Back to the record").click();
    assertThat(page.locator(".heading .pills")).containsText("Edited");
    assertThat(browser.card("Edited value")).containsText("-999");
    assertThat(browser.card("Original value")).containsText("-107");
    assertThat(browser.card("Edits"))
        .containsText(Pattern.compile("Dead letter.*on-call.*- -107\\+ -999"));
    browser.screenshot("record-edited");
    browser.link("Restore the original").click();
    assertThat(page.locator(".diff ins")).hasText("+ -107");
    browser.screenshot("editor-original");
    replay("Replay the original", "Delivered 0 of 1 record.");
    assertThat(enveloped.connector.deadLetters())
        .last()
        .satisfies(letter -> assertThat(letter.value()).asString().isEqualTo(Order.bad(7).json()));
    awaitNoDrafts();
  }

  private void aClosedCaseKeepsItsEditsAndCanBeRestored() {
    String record =
        console.origin + "/connectors/" + enveloped.connector.name() + "/cases/" + enveloped.id(7);
    page.navigate(record);
    assertThat(browser.card("Original value")).containsText("-108");
    assertThat(browser.card("Edits").locator("li"))
        .hasText(
            new Pattern[] {
              Pattern.compile("Delivered.*\\+ 222"), Pattern.compile("Replaced.*\\+ 111")
            });
    browser.screenshot("record-closed");

    browser.button("Restore the original").click();
    page.getByLabel("Replay overtaken records too").check();
    browser.button("Replay 1 record").click();
    assertThat(page.locator("table.outcomes")).containsText("Failed again");
    page.navigate(record);
    assertThat(browser.card("Value")).containsText("-108");
  }

  private void restoringATombstoneIsADelete() {
    openEditor(enveloped, 8);
    key().fill(Order.good(9).structKey());
    value().fill(Order.good(9).json());
    replayAndSeeItDelivered();

    browser.link(enveloped.id(8)).click();
    browser.button("Restore the original").click();
    page.getByLabel("Replay overtaken records too").check();
    browser.button("Replay 1 record").click();
    assertThat(page.getByLabel("Yes, delete")).isFocused();
  }

  /** The worker has LongConverter, and the CLI has not. The console must notice the new config. */
  private void aConverterThatIsNotAtHandGivesNoGreenCheck() {
    mixed.config.put("delegate.key.converter", "org.apache.kafka.connect.converters.LongConverter");
    mixed.connector.configure(mixed.config);
    Object[] correction = {
      "replay", mixed.connector.name(), mixed.id(4), "--set", "key='12345678'", "--set", "amount=5"
    };
    mixed.connector.await().until(() -> run(correction, "--dry-run").contains("! Unchecked."));
    assertThat(run(correction, "--dry-run", "--json")).contains("\"unchecked\"", "LongConverter");
    assertThat(run(correction, "--yes")).contains("1 delivered", "1 correction is unchecked");

    openEditor(mixed, 3);
    replaceInValue("-4", "4");
    key().fill("87654321");
    assertThat(changes()).containsText("Unchecked");
    assertThat(changes()).containsText("LongConverter");
    assertThat(page.locator(".notice.good")).hasCount(0);
    browser.screenshot("editor-unchecked");
    replayAndSeeItDelivered();
  }

  private void signingOutDropsTheDraft() {
    openEditor(enveloped, 6);
    replaceInValue("-107", "777");
    browser.button("Sign out").click();
    assertThat(page.locator("textarea")).hasCount(0);
    awaitNoDrafts();
  }

  private String run(Object[] command, Object... more) {
    return cli.run(Stream.of(command, more).flatMap(Stream::of).toArray()).out();
  }

  private void awaitNoDrafts() {
    enveloped
        .connector
        .await()
        .pollInSameThread()
        .until(() -> !page.evaluate("JSON.stringify(sessionStorage)").toString().contains("draft"));
  }

  private void openEditor(Sink sink, int offset) {
    page.navigate(
        "%s/connectors/%s/cases/%s/edit"
            .formatted(console.origin, sink.connector.name(), sink.id(offset)));
  }

  private String replaceInValue(String from, String to) {
    String draft = value().inputValue().replace(": " + from, ": " + to);
    value().fill(draft);
    return draft;
  }

  private void replayAndSeeItDelivered() {
    replay("Replay with changes", "Delivered 1 of 1 record.");
  }

  private void replay(String button, String outcome) {
    browser.button(button).click();
    page.getByLabel("Your name").fill("on-call");
    browser.button("Replay 1 record").click();
    assertThat(page.locator(".progress")).containsText(outcome);
  }

  private List<String> column(Sink sink, String name, int id) {
    return box.database().column("SELECT %s FROM %s WHERE id = %d".formatted(name, sink.topic, id));
  }

  private Locator value() {
    return page.locator("textarea.of-value");
  }

  private Locator key() {
    return page.locator("textarea.of-key");
  }

  private Locator changes() {
    return browser.card("Changes");
  }
}
