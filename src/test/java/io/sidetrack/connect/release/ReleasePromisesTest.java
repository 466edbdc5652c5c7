package io.sidetrack.connect.release;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

/**
 * Checks that what users of release 0.1.0 rely on is still there.
 *
 * <p>Each test describes one part of today's code as lines of text. The golden file holds the lines
 * that 0.1.0 gave, and each of them must still appear. New lines are allowed. If a test fails, put
 * the code back and leave the file alone: users' configs, scripts and stored records do not change
 * when they upgrade.
 *
 * <p>{@code -Dgolden.write=FOLDER} also writes today's lines to a new folder, which is how a
 * release makes its files.
 */
class ReleasePromisesTest {
  private static final Path GOLDEN = Path.of("src/test/resources/golden/0.1.0");

  @Test
  void classesKeepTheirNames() throws Exception {
    assertStillContains("classes.txt", ClassNames.describe());
  }

  @Test
  void exceptionsKeepTheirFullNames() throws Exception {
    assertStillContains("exceptions.txt", ClassNames.describeExceptions());
  }

  @Test
  void configKeysKeepTheirTypesAndDefaults() throws Exception {
    assertStillContains("config-keys.txt", ConfigKeys.describe());
  }

  @Test
  void headersKeepTheirNames() throws Exception {
    assertStillContains("headers.txt", HeaderConstants.describe());
  }

  @Test
  void recognisedErrorsKeepTheirCodesAndFingerprints() throws Exception {
    String file = "recognised-errors.tsv";
    assertStillContains(file, RecognisedErrors.describe(Files.readAllLines(GOLDEN.resolve(file))));
  }

  @Test
  void sidetracksOwnFailuresKeepTheirCodesAndFingerprints() throws Exception {
    assertStillContains("fixed-codes.txt", FixedCodes.describe());
  }

  @Test
  void hashesKeepTheirValues() throws Exception {
    assertStillContains("hashes.txt", Hashes.describe());
  }

  @Test
  void metricsKeepTheirNames() throws Exception {
    assertStillContains("metrics.txt", MetricNames.describe());
  }

  @Test
  void commandsKeepTheirFlags() throws Exception {
    assertStillContains("cli-commands.txt", CliCommands.describe());
  }

  @Test
  void jsonOutputKeepsItsFields() throws Exception {
    assertStillContains("cli-json.txt", CliJsonFields.describe());
  }

  @Test
  void theConsoleKeepsItsRoutes() throws Exception {
    assertStillContains("console-routes.txt", ConsoleRoutes.describe());
  }

  private static void assertStillContains(String file, Collection<String> today)
      throws IOException {
    TreeSet<String> lines = new TreeSet<>(today);
    String folder = System.getProperty("golden.write");
    if (folder != null) {
      // CREATE_NEW keeps this flag from rewriting a release's files to make a failure go away.
      Files.write(Files.createDirectories(Path.of(folder)).resolve(file), lines, CREATE_NEW);
    }
    List<String> promised = Files.readAllLines(GOLDEN.resolve(file));
    assertThat(promised).as(file).isNotEmpty();
    List<String> lost = promised.stream().filter(line -> !lines.contains(line)).toList();
    promised.forEach(lines::remove);
    assertThat(lost)
        .withFailMessage(
            "These lines of %s no longer hold:%n  %s%nThese lines are new since then:%n  %s",
            GOLDEN.resolve(file), String.join("\n  ", lost), String.join("\n  ", lines))
        .isEmpty();
  }
}
