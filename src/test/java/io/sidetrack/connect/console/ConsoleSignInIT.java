package io.sidetrack.connect.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.microsoft.playwright.APIResponse;
import com.microsoft.playwright.Browser;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Route;
import com.microsoft.playwright.options.RequestOptions;
import com.sun.net.httpserver.HttpServer;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.record.Requester;
import io.sidetrack.connect.rig.ChildProcess;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.ExampleConfigs;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.NeedsFewConnectors;
import io.sidetrack.connect.rig.Nginx;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Ports;
import io.sidetrack.connect.rig.Programs;
import io.sidetrack.connect.rig.Sandbox;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Signing in with Chromium: through nginx, with the files in config/console, and by token. */
@OnRig
@NeedsFewConnectors
class ConsoleSignInIT {
  private static final String SECRET = "5d1f0c9e7a3b48269c0de1f2a3b4c5d6";
  private static final String PASSWORD = "a-password";

  private Sandbox box;
  private String[] consoleOptions;
  private ConsoleProcess console;
  private Nginx nginx;
  private ConsoleBrowser browser;
  private DeployedConnector sink;
  private String topic;
  private String finishedJob;

  @Test
  void signsInThroughNginxAndByToken(Sandbox sandbox) throws IOException {
    Programs.require("nginx");
    start(sandbox);

    aViewerReadsAndCannotAct();
    anyoneElseIsRefused();
    Page operator = signInAtProxy("on-call");
    anotherSitesPageCannotAct(operator);
    anOperatorActsUnderAVerifiedName(operator);
    theTokenWorksThroughTheProxy();
    theAuditTrailTellsTheNamesApart(operator);
    anotherUserGetsNoDrafts(operator);
    aViewerCannotStopAJob(operator);
    anEndedSignInAsksForAReload(operator);
    assertThat(console.process.log())
        .contains("the proxy's secret is missing or wrong")
        .doesNotContain(SECRET, PASSWORD);

    aPastedLinkSignsIn();
    String oldLink = console.origin + casePath(3) + "#token=" + console.token;
    aRestartGivesOneTrueMessage();
    anOldLinkKeepsTheWorkingToken(oldLink);
    aSignOutReachesEveryTabAndItsDrafts();

    assertThat(browser.complaints()).isEmpty();
  }

  private void start(Sandbox sandbox) throws IOException {
    box = sandbox;
    topic = box.topic("orders", 1);
    Order.createTable(box.database(), topic);
    box.kafka()
        .send(
            IntStream.range(0, 4)
                .mapToObj(i -> KafkaTestClient.record(topic, "k" + i, "{broken"))
                .toList());
    sink = box.deploy(box.wrap(ConnectorConfigs.debezium(box.database(), topic)));
    Path proxyConfig =
        Files.writeString(
            Folders.scratch("console").resolve("proxy.properties"),
            Files.readString(ExampleConfigs.FOLDER.resolve("console/proxy.properties"))
                .replace("CHANGE-ME", SECRET));
    consoleOptions =
        new String[] {
          "--port=" + Ports.free(),
          "--proxy-config=" + proxyConfig,
          "--allow-host=" + Ports.HOST,
          "--verbose"
        };
    String javaOptions =
        String.join(" ", ChildProcess.LIGHTWEIGHT_JVM_FLAGS)
            + " -Dorg.slf4j.simpleLogger.log.io.sidetrack=debug";
    console = box.own(new ConsoleProcess(box.broker(), "", javaOptions, consoleOptions));
    nginx =
        box.own(
            new Nginx(
                console.origin,
                SECRET,
                Map.of("on-call", PASSWORD, "analyst", PASSWORD, "visitor", PASSWORD)));
    browser = ConsoleBrowser.open(box, console.origin);
    sink.awaitNoLag(topic);
  }

  private void aViewerReadsAndCannotAct() {
    Page viewer = signInAtProxy("analyst");
    assertThat(viewer.locator("main")).containsText("{broken");
    assertThat(viewer.locator("header.bar")).containsText("analyst");
    assertThat(viewer.locator("#read-only")).isVisible();
    assertThat(viewer.locator("main button:text-is('Discard')")).hasCount(0);

    String job = "/jobs/" + planDiscard(0);
    for (String route :
        List.of(connectorPath() + "/jobs", casePath(0) + "/check", job + "/start", job + "/stop")) {
      APIResponse answer = post(viewer, route, claimingToBeOnCall().setData(Map.of()));
      assertThat(answer.status()).as(route).isEqualTo(403);
      assertThat(answer.text()).contains("analyst, who may only read");
    }
    viewer.context().close();
  }

  private void anyoneElseIsRefused() {
    Page visitor = signInAtProxy("visitor");
    assertThat(visitor.getByText("visitor, who is in none of the console's")).isVisible();
    assertThat(statusOfSession(visitor, nginx.origin(), claimingToBeOnCall())).isEqualTo(403);
    visitor.context().close();

    Page nobody = newProfile(new Browser.NewContextOptions());
    assertThat(statusOfSession(nobody, nginx.origin(), claimingToBeOnCall())).isEqualTo(401);
    assertThat(
            statusOfSession(
                nobody,
                nginx.origin(),
                claimingToBeOnCall().setHeader("Authorization", "Bearer x")))
        .as("a wrong token, which nginx lets through")
        .isEqualTo(401);
    assertThat(statusOfSession(nobody, console.origin, claimingToBeOnCall()))
        .as("a process that has the proxy's address, and not its secret")
        .isEqualTo(403);
    nobody.context().close();
  }

  /** The other site is another port of the allowed host, which the check of Origin admits. */
  private void anotherSitesPageCannotAct(Page operator) throws IOException {
    String job = "/jobs/" + planDiscard(0);
    byte[] form =
        """
        <form method="post" enctype="text/plain" action="%s/api%s/start">
        <input name='{"reason":"' value='"}'><button>Send</button></form>"""
            .formatted(nginx.origin(), job)
            .getBytes(UTF_8);
    HttpServer site = HttpServer.create(new InetSocketAddress(Ports.HOST, 0), 0);
    site.createContext(
        "/",
        exchange -> {
          exchange.getResponseHeaders().add("Content-Type", "text/html");
          exchange.sendResponseHeaders(200, form.length);
          exchange.getResponseBody().write(form);
          exchange.close();
        });
    site.start();
    try (Page tab = operator.context().newPage()) {
      tab.navigate("http://" + Ports.HOST + ":" + site.getAddress().getPort());
      tab.locator("button").click();
      assertThat(tab.locator("body")).containsText("another site");
    } finally {
      site.stop(0);
    }
    assertThat(console.get(job).status()).as("the job has not started").isEqualTo(404);
  }

  private void anOperatorActsUnderAVerifiedName(Page operator) {
    operator.locator("main button:text-is('Discard')").click();
    assertThat(operator.locator("dialog")).containsText("will name you as on-call");
    assertThat(operator.getByLabel("Your name")).hasCount(0);
    operator.keyboard().press("Enter");
    assertThat(operator.locator(".progress")).containsText("Discarded 1 of 1 record.");
    assertThat(operator.locator("main")).containsText("Asked by on-call Verified");
    finishedJob = URI.create(operator.url()).getPath();

    RequestOptions asAnother = RequestOptions.create().setData(Map.of("by", "analyst"));
    assertThat(post(operator, "/jobs/" + planDiscard(1) + "/start", asAnother)).isOK();
  }

  private void theTokenWorksThroughTheProxy() {
    Page script = newProfile(new Browser.NewContextOptions());
    RequestOptions withToken =
        claimingToBeOnCall()
            .setHeader("Authorization", "Bearer " + console.token)
            .setData(Map.of("by", "on-call"));
    assertThat(post(script, "/jobs/" + planDiscard(2) + "/start", withToken)).isOK();
    script.context().close();

    Page visitor = signInAtProxy("visitor");
    visitor.getByLabel("Token").fill(console.token);
    visitor.keyboard().press("Enter");
    assertThat(visitor.locator("#account")).containsText("visitor");
    assertThat(visitor.locator("#read-only")).isHidden();
    visitor.context().close();
  }

  private void theAuditTrailTellsTheNamesApart(Page operator) {
    List<Event> closed =
        sink.await().until(() -> sink.events(Event.Type.CLOSED), all -> all.size() == 3);
    assertThat(closed)
        .map(event -> event.id().offset() + " " + describe(event.asker()))
        .containsExactlyInAnyOrder("0 on-call verified", "1 on-call verified", "2 on-call typed");

    operator.navigate(nginx.origin() + connectorPath() + "/events?kind=closed");
    Locator rows = operator.locator("table.events tbody tr");
    assertThat(rows).hasCount(3);
    assertThat(rows.locator(".asker").allTextContents())
        .containsExactlyInAnyOrder("on-call Verified", "on-call Verified", "on-call Typed");
  }

  /** The tab keeps its page while the proxy begins to name the analyst. */
  private void anotherUserGetsNoDrafts(Page tab) {
    tab.navigate(nginx.origin() + casePath(3) + "/edit");
    tab.locator("textarea").first().fill("a draft");
    tab.reload();
    assertThat(tab.locator("textarea").first()).hasValue("a draft");

    String credentials =
        Base64.getEncoder().encodeToString(("analyst:" + PASSWORD).getBytes(UTF_8));
    tab.setExtraHTTPHeaders(Map.of("Authorization", "Basic " + credentials));
    tab.evaluate("document.dispatchEvent(new Event('visibilitychange'))");
    assertThat(tab.locator("main")).containsText("You may only read");
    assertThat(tab.locator("#account")).hasText("analyst");
    assertThat(tab.locator("main")).not().containsText("a draft");
  }

  /** A job of one record is sent at once, so the test says that it is still sending. */
  private void aViewerCannotStopAJob(Page viewer) {
    JsonNode report = console.get(finishedJob).ok();
    report.withObject("/progress").put("running", true).put("unsent", 1);
    viewer.route(
        "**/api" + finishedJob,
        route -> route.fulfill(new Route.FulfillOptions().setBody(report.toString())));
    viewer.navigate(nginx.origin() + finishedJob);
    assertThat(viewer.locator(".progress")).containsText("Sent 0 of 1 request.");
    assertThat(viewer.getByText("Stop sending")).hasCount(0);
  }

  /** A password never expires, so the test answers as a proxy with sessions would. */
  private void anEndedSignInAsksForAReload(Page operator) {
    operator.route(
        "**/api/**",
        route ->
            route.fulfill(
                new Route.FulfillOptions()
                    .setStatus(302)
                    .setHeaders(Map.of("Location", "/login"))));
    assertThat(operator.locator("main")).containsText("Your sign-in at the proxy has ended.");
    operator.unroute("**/api/**");
    operator.locator("button:text-is('Reload')").click();
    assertThat(operator.locator("h1")).hasText("Discard 1 record");
    operator.context().close();
  }

  private void aPastedLinkSignsIn() {
    browser.page.clock().install();
    browser.page.navigate(console.origin + casePath(3));
    assertThat(browser.page.locator("h1")).hasText("Sign in");
    assertThat(alerts()).hasCount(0);
    browser.page.getByLabel("Token").fill(" " + console.link + " ");
    browser.page.keyboard().press("Enter");
    assertThat(browser.page.locator("h1")).hasText(id(3));
  }

  private void aRestartGivesOneTrueMessage() {
    console.close();
    browser.page.clock().fastForward(5000);
    assertThat(alerts()).containsText("The console does not answer");

    console = box.own(ConsoleProcess.start(box.broker(), "", consoleOptions));
    browser.page.clock().fastForward(5000);
    assertThat(browser.page.locator("h1")).hasText("Sign in");
    assertThat(alerts()).hasText("The console has restarted with a new token.");

    // Only the fragment of the address changes, so the browser does not load the page again.
    browser.page.navigate(browser.page.url() + "#token=" + console.token);
    assertThat(browser.page.locator("h1")).hasText(id(3));
    assertThat(browser.page.url()).doesNotContain(console.token);
  }

  private void anOldLinkKeepsTheWorkingToken(String oldLink) {
    ConsoleBrowser second = browser.newTab();
    second.page.navigate(oldLink);
    assertThat(second.page.locator("h1")).hasText(id(3));
    second.page.close();
    browser.page.reload();
    assertThat(browser.page.locator("h1")).hasText(id(3));

    ConsoleBrowser stranger = browser.newProfile();
    stranger.page.navigate(oldLink);
    assertThat(stranger.page.locator("main")).containsText("This link does not hold the console’s");
    stranger.page.close();
  }

  private void aSignOutReachesEveryTabAndItsDrafts() {
    browser.link("Edit and replay").click();
    browser.page.locator("textarea").first().fill("a draft");
    browser.page.waitForCondition(() -> !browser.page.evaluate("sessionStorage.length").equals(0));

    ConsoleBrowser second = browser.newTab();
    second.page.navigate(console.origin + casePath(3));
    second.button("Sign out").click();

    for (Page tab : List.of(second.page, browser.page)) {
      assertThat(tab.locator("h1")).hasText("Sign in");
      assertThat(tab.evaluate("sessionStorage.length + localStorage.length")).isEqualTo(0);
    }
    assertThat(alerts()).hasCount(0);
  }

  private Page signInAtProxy(String user) {
    Page page = newProfile(new Browser.NewContextOptions().setHttpCredentials(user, PASSWORD));
    page.navigate(nginx.origin() + casePath(0));
    return page;
  }

  private Page newProfile(Browser.NewContextOptions options) {
    Browser chromium = browser.page.context().browser();
    Page page = chromium.newContext(options.setIgnoreHTTPSErrors(true)).newPage();
    page.setDefaultTimeout(Duration.ofMinutes(2).toMillis());
    return page;
  }

  private static RequestOptions claimingToBeOnCall() {
    return RequestOptions.create()
        .setHeader("X-Forwarded-User", "on-call")
        .setHeader("X-Forwarded-Groups", "payments-on-call");
  }

  private static int statusOfSession(Page user, String origin, RequestOptions options) {
    return user.request().get(origin + "/api/session", options).status();
  }

  private APIResponse post(Page user, String route, RequestOptions options) {
    return user.request().post(nginx.origin() + "/api" + route, options);
  }

  private String planDiscard(int offset) {
    Map<String, ?> wish = Map.of("action", "discard", "ids", List.of(id(offset)));
    return console.post(connectorPath() + "/jobs", wish).ok().get("id").asText();
  }

  private static String describe(Requester asker) {
    return asker.by() + (asker.verified() ? " verified" : " typed");
  }

  private Locator alerts() {
    return browser.page.locator("[role=alert]:visible");
  }

  private String connectorPath() {
    return "/connectors/" + sink.name();
  }

  private String casePath(int offset) {
    return connectorPath() + "/cases/" + id(offset);
  }

  private String id(int offset) {
    return topic + "-0@" + offset;
  }
}
