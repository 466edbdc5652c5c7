package io.sidetrack.connect.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.InstalledCli;
import io.sidetrack.connect.rig.Programs;
import io.sidetrack.connect.rig.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * When the launcher makes, uses and removes a class data archive. A script stands in for the JVM,
 * which would take seconds for each archive. {@link CliArchiveIT} has the real one.
 */
class LauncherTest {
  private static final int EXIT_CODE_OF_STAND_IN = 4;

  private final Path javaHome = Folders.scratch("java home");
  private final InstalledCli cli =
      new InstalledCli(Folders.scratch("with spaces"), Folders.scratch("cache folder"));
  private final Map<String, String> variables = new HashMap<>();

  @BeforeEach
  void install() throws IOException {
    for (String script : List.of("bin/sidetrack", "libexec/class-archive")) {
      copyScript(Folders.PROJECT.resolve(script), cli.home().resolve(script));
    }
    copyScript(Folders.TEST_CLASSES.resolve("launcher/java"), javaHome.resolve("bin/java"));
    installJava("17.0.1");
    installSidetrack("first build");
    variables.put("JAVA_HOME", javaHome.toString());
  }

  @Test
  void theFirstCommandLeadsToAnArchiveThatTheNextOnesUse() throws IOException {
    assertThat(archiveOfACommand()).isEmpty();
    Path archive = cli.awaitClassArchives().get(0);

    assertThat(archiveOfACommand()).isEqualTo(archive.toString());
    assertThat(cli.awaitClassArchives()).containsExactly(archive);
    assertThat(dumps()).hasSize(1);
  }

  @Test
  void commandsNeitherWaitForAnArchiveNorMakeASecondOne() throws IOException {
    Path gate = blockDumps();

    assertThat(archiveOfACommand()).isEmpty();
    assertThat(archiveOfACommand()).isEmpty();
    Files.writeString(gate, "");

    assertThat(cli.awaitClassArchives()).hasSize(1);
    assertThat(dumps()).hasSize(1);
  }

  @Test
  void anArchiveThatTheJvmRefusesIsReplaced() throws IOException {
    Path archive = makeArchive();
    installJava("17.0.2");

    assertThat(archiveOfACommand()).isEmpty();

    assertThat(cli.awaitClassArchives()).containsExactly(archive);
    assertThat(archiveOfACommand()).isEqualTo(archive.toString());
  }

  @Test
  void eachBuildHasItsOwnArchiveAndOnlyTheNewestThreeAreKept() throws IOException {
    Path oldest = makeArchive();
    Files.setLastModifiedTime(oldest, ago(Duration.ofDays(1)));

    for (int build = 2; build <= 4; build++) {
      installSidetrack("build no. " + build);
      makeArchive();
    }

    assertThat(cli.awaitClassArchives()).hasSize(3).doesNotContain(oldest);
  }

  @Test
  void aFailureLeavesNoDraftAndIsRetriedOnlyAfterAnHour() throws IOException {
    Path diskFull = Files.createFile(javaHome.resolve("disk-full"));
    Path gate = blockDumps();
    archiveOfACommand();
    Path lock = Folders.list(cli.cache().resolve("cli")).get(0);
    Path draft = Files.createFile(lock.resolve("draft"));
    Files.writeString(gate, "");
    Wait.patiently().until(() -> Files.notExists(draft));
    Files.delete(gate);
    Files.delete(diskFull);

    assertThat(archiveOfACommand()).isEmpty();
    Files.setLastModifiedTime(lock, ago(Duration.ofMinutes(62)));

    assertThat(makeArchive()).exists();
    assertThat(dumps()).hasSize(2);
  }

  @Test
  void theJvmThatMakesTheArchiveSeesNothingOfTheCommand() throws IOException {
    variables.put("SIDETRACK_OPTS", "-Dpassword=secret");
    variables.put("JAVA_TOOL_OPTIONS", "-Dpassword=secret");

    cli.run(variables, "status", "secret");
    cli.awaitClassArchives();

    assertThat(dumps()).singleElement().asString().doesNotContain("secret");
  }

  @ParameterizedTest
  @CsvSource({"cli, rwxrwx---", "cli, rwx---rwx", "., rwxrwxrwx"})
  void anArchiveThatAnotherUserCouldReplaceIsNotUsed(String folder, String permissions)
      throws IOException {
    makeArchive();

    Files.setPosixFilePermissions(
        cli.cache().resolve(folder), PosixFilePermissions.fromString(permissions));

    assertThat(archiveOfACommand()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"XDG_CACHE_HOME, sidetrack", "HOME, .cache/sidetrack"})
  void theArchiveIsInTheUsersCacheFolder(String variable, String folder) {
    variables.putAll(Map.of("SIDETRACK_CACHE_DIR", "", "XDG_CACHE_HOME", "", "HOME", ""));
    variables.put(variable, cli.cache().toString());

    archiveOfACommand();

    assertThat(new InstalledCli(cli.home(), cli.cache().resolve(folder)).awaitClassArchives())
        .hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "/dev/null"})
  void aCommandRunsWithoutAUsableHome(String home) {
    variables.putAll(Map.of("SIDETRACK_CACHE_DIR", "", "XDG_CACHE_HOME", "", "HOME", home));

    assertThat(archiveOfACommand()).isEmpty();
  }

  @Test
  void theCacheCanBeTurnedOff() {
    variables.put("XDG_CACHE_HOME", cli.cache().toString());
    variables.put("SIDETRACK_CACHE_DIR", "none");

    assertThat(archiveOfACommand()).isEmpty();
    assertThat(cli.cache()).isEmptyDirectory();
  }

  @ParameterizedTest
  @CsvSource({"-XX:SharedArchiveFile=own.jsa, own.jsa", "-XX:ArchiveClassesAtExit=own.jsa, ''"})
  void theUsersOwnArchiveIsLeftAlone(String option, String archive) {
    variables.put("SIDETRACK_OPTS", option);

    assertThat(archiveOfACommand()).isEqualTo(archive);
    assertThat(cli.cache()).isEmptyDirectory();
  }

  /**
   * Runs a command, to which the launcher must add nothing, and returns the archive's path or "".
   */
  private String archiveOfACommand() {
    Programs.Result result = cli.run(variables, "status");
    assertThat(result.exitCode()).isEqualTo(EXIT_CODE_OF_STAND_IN);
    assertThat(result.err()).isEmpty();
    return result.out();
  }

  private Path makeArchive() {
    assertThat(archiveOfACommand()).isEmpty();
    cli.awaitClassArchives();
    return Path.of(archiveOfACommand());
  }

  /** Makes a dump wait until the returned pipe is written to. */
  private Path blockDumps() {
    Path gate = javaHome.resolve("gate");
    Programs.run(List.of("mkfifo", gate.toString())).orThrow();
    return gate;
  }

  private List<String> dumps() throws IOException {
    return Files.readAllLines(javaHome.resolve("dumps"));
  }

  private void installJava(String build) throws IOException {
    Files.writeString(javaHome.resolve("build"), build);
  }

  private void installSidetrack(String content) throws IOException {
    Path lib = Files.createDirectories(cli.home().resolve("lib"));
    Files.writeString(lib.resolve("kafka-connect-sidetrack-1.0.jar"), content);
  }

  private static void copyScript(Path script, Path copy) throws IOException {
    Files.createDirectories(copy.getParent());
    Files.setPosixFilePermissions(
        Files.copy(script, copy), PosixFilePermissions.fromString("rwx------"));
  }

  private static FileTime ago(Duration age) {
    return FileTime.from(Instant.now().minus(age));
  }
}
