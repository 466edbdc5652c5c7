package io.sidetrack.connect.console;

import com.microsoft.playwright.BrowserContext;
import com.microsoft.playwright.BrowserType;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Playwright;
import com.microsoft.playwright.assertions.PlaywrightAssertions;
import com.microsoft.playwright.options.AriaRole;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.Programs;
import io.sidetrack.connect.rig.Sandbox;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** One tab of the installed Chromium, with ways to find the console's elements in it. */
final class ConsoleBrowser {
  private static final double PATIENCE_MS = 120_000;

  final Page page;
  private final List<String> origins;
  private final List<String> complaints;

  private ConsoleBrowser(BrowserContext profile, List<String> origins, List<String> complaints) {
    this.origins = origins;
    this.complaints = complaints;
    page = profile.newPage();
    page.setDefaultTimeout(PATIENCE_MS);
    page.onPageError(complaints::add);
    page.onConsoleMessage(
        message -> {
          if (message.text().contains("Content Security Policy")) {
            complaints.add(message.text());
          }
        });
    page.onRequest(
        request -> {
          if (origins.stream().noneMatch(origin -> request.url().startsWith(origin + "/"))) {
            complaints.add("An outside request: " + request.url());
          }
        });
  }

  /**
   * Starts a Chromium that ends with the sandbox, or skips the test if none is installed.
   *
   * @param origins the addresses that pages may send requests to, such as {@code http://host:port}
   */
  static ConsoleBrowser open(Sandbox box, String... origins) {
    Path chromium = Programs.require("chromium");
    Map<String, String> noDownloads = Map.of("PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD", "1");
    Playwright playwright =
        box.own(Playwright.create(new Playwright.CreateOptions().setEnv(noDownloads)));
    PlaywrightAssertions.setDefaultAssertionTimeout(PATIENCE_MS);
    BrowserContext profile =
        playwright
            .chromium()
            .launch(
                new BrowserType.LaunchOptions()
                    .setExecutablePath(chromium)
                    .setArgs(List.of("--disable-gpu")))
            .newContext();
    return new ConsoleBrowser(profile, Stream.of(origins).toList(), new CopyOnWriteArrayList<>());
  }

  /** Opens another tab of the same user, which shares this one's local storage and clock. */
  ConsoleBrowser newTab() {
    return new ConsoleBrowser(page.context(), origins, complaints);
  }

  /** Opens a tab of another user, which shares only the list of complaints with this one. */
  ConsoleBrowser newProfile() {
    return new ConsoleBrowser(page.context().browser().newContext(), origins, complaints);
  }

  /**
   * Signs in on a page that reads nothing. The printed link leads to the overview, which would read
   * the connectors of every test that has used the shared broker.
   */
  void signIn(ConsoleProcess console) {
    page.navigate(console.origin + "/nowhere#token=" + console.token);
    button("Sign out").waitFor();
  }

  /** Returns every tab's script errors, policy violations and requests to other origins. */
  List<String> complaints() {
    return List.copyOf(complaints);
  }

  Locator link(String name) {
    return page.getByRole(AriaRole.LINK, new Page.GetByRoleOptions().setName(name).setExact(true));
  }

  Locator button(String name) {
    return page.getByRole(
        AriaRole.BUTTON, new Page.GetByRoleOptions().setName(name).setExact(true));
  }

  Locator card(String title) {
    return page.locator("section.card:has(> header h2:text-is('" + title + "'))");
  }

  /** Returns the rows of the list of cases. */
  Locator cases() {
    return page.locator("table.cases tbody tr");
  }

  /** Saves a picture of the whole page as {@code target/screenshots/NAME.png}. */
  void screenshot(String name) {
    Path file = Folders.PROJECT.resolve("target/screenshots/" + name + ".png");
    page.screenshot(new Page.ScreenshotOptions().setPath(file).setFullPage(true));
  }
}
