package io.sidetrack.connect;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Checks that the manual's relative links resolve, and that the README leads to every page. */
class ManualLinksTest {
  private static final Path README = Path.of("README.md");
  private static final Pattern CODE_BLOCK = Pattern.compile("(?ms)^ *```.*?^ *```$");
  private static final Pattern CODE_SPAN = Pattern.compile("`[^`\n]*`");
  private static final Pattern RELATIVE_LINK = Pattern.compile("]\\((?![a-z]+:)([^)\\s]+)\\)");
  private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.+)$");

  @Test
  void everyRelativeLinkAndAnchorResolves() throws IOException {
    List<Path> pages = new ArrayList<>(pagesOfTheManual());
    pages.add(README);
    List<String> broken = new ArrayList<>();
    for (Path page : pages) {
      for (String link : linksIn(proseOf(page))) {
        if (!resolves(page, link)) {
          broken.add(page + " links to " + link);
        }
      }
    }

    assertThat(broken).isEmpty();
  }

  @Test
  void theTableInTheReadmeListsEveryPage() throws IOException {
    List<Path> listed =
        proseOf(README)
            .lines()
            .filter(line -> line.startsWith("|"))
            .flatMap(row -> linksIn(row).stream())
            .map(Path::of)
            .toList();

    assertThat(listed).containsAll(pagesOfTheManual());
  }

  private static List<Path> pagesOfTheManual() throws IOException {
    try (Stream<Path> files = Files.walk(Path.of("docs"))) {
      return Stream.concat(
              Stream.of(Path.of("CONTRIBUTING.md")),
              files.filter(file -> file.toString().endsWith(".md")))
          .toList();
    }
  }

  private static boolean resolves(Path page, String link) throws IOException {
    String[] fileAndAnchor = link.split("#", 2);
    Path target = fileAndAnchor[0].isEmpty() ? page : page.resolveSibling(fileAndAnchor[0]);
    return Files.exists(target)
        && (fileAndAnchor.length == 1 || anchorsIn(target).contains(fileAndAnchor[1]));
  }

  /** Leaves out the code blocks, in which a shell comment would look like a heading. */
  private static String proseOf(Path page) throws IOException {
    return CODE_BLOCK.matcher(Files.readString(page)).replaceAll("");
  }

  private static List<String> linksIn(String prose) {
    String withoutCode = CODE_SPAN.matcher(prose).replaceAll("");
    return RELATIVE_LINK.matcher(withoutCode).results().map(link -> link.group(1)).toList();
  }

  /** GitHub makes an anchor from a heading in lower case, with hyphens and no other punctuation. */
  private static List<String> anchorsIn(Path page) throws IOException {
    return HEADING
        .matcher(proseOf(page))
        .results()
        .map(heading -> heading.group(1).toLowerCase(Locale.ROOT))
        .map(heading -> heading.replaceAll("[^\\w -]", "").replace(' ', '-'))
        .toList();
  }
}
