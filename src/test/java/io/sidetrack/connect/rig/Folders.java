package io.sidetrack.connect.rig;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.Writer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * The rig's folders: scratch data that is deleted with this JVM, logs that are kept after the run,
 * and a cache that all runs share.
 */
public final class Folders {
  public static final Path TEST_CLASSES =
      Unchecked.get(
          () -> Path.of(Folders.class.getProtectionDomain().getCodeSource().getLocation().toURI()));
  public static final Path TARGET = TEST_CLASSES.getParent();
  public static final Path PROJECT = TARGET.getParent();

  static final Path CACHE =
      Optional.ofNullable(System.getenv("XDG_CACHE_HOME"))
          .map(Path::of)
          .orElse(Path.of(System.getProperty("user.home"), ".cache"))
          .resolve("sidetrack");

  private static final Path SCRATCH = Unchecked.get(Folders::createScratch);
  private static final Map<String, Integer> LOGS = new ConcurrentHashMap<>();
  private static final Map<String, Path> CACHED = new ConcurrentHashMap<>();

  private Folders() {}

  /** Fills a folder. */
  interface Filler {
    void fill(Path folder) throws Exception;
  }

  /** A new, empty folder that is deleted when this JVM ends. */
  public static Path scratch(String name) {
    return Unchecked.get(() -> Files.createTempDirectory(SCRATCH, name + "-"));
  }

  /** An empty log file under {@code target/rig}. */
  static Path newLog(String name) {
    Path log = TARGET.resolve("rig/" + name + "-" + LOGS.merge(name, 1, Integer::sum) + ".log");
    Unchecked.run(() -> Files.createDirectories(log.getParent()));
    return Unchecked.get(() -> Files.writeString(log, ""));
  }

  /**
   * Returns a cache folder that all checkouts share. It is filled on first use, and again if one of
   * its links is broken.
   */
  static Path cached(String name, Filler filler) {
    return CACHED.computeIfAbsent(name, n -> Unchecked.get(() -> fillOnce(n, filler)));
  }

  /** Where {@link #cached} keeps a folder, which may not exist yet. */
  static Path inCache(String name) {
    return CACHE.resolve("rig").resolve(name);
  }

  private static Path fillOnce(String name, Filler filler) throws Exception {
    Path folder = inCache(name);
    Path parent = Files.createDirectories(folder.getParent());
    try (FileChannel lock = FileChannel.open(parent.resolve(name + ".lock"), CREATE, WRITE)) {
      lock.lock();
      if (!Files.exists(folder) || !list(folder).stream().allMatch(Files::exists)) {
        Path draft = parent.resolve(name + ".draft");
        delete(draft);
        filler.fill(Files.createDirectory(draft));
        delete(folder);
        Files.move(draft, folder);
      }
      return folder;
    }
  }

  public static List<Path> list(Path folder) {
    try (Stream<Path> files = Unchecked.get(() -> Files.list(folder))) {
      return files.sorted().toList();
    }
  }

  static void link(Path file, Path folder) {
    Unchecked.run(() -> Files.createSymbolicLink(folder.resolve(file.getFileName()), file));
  }

  /** Writes a properties file. */
  public static Path write(Path file, Map<String, String> settings) {
    Properties properties = new Properties();
    properties.putAll(settings);
    Unchecked.run(
        () -> {
          try (Writer out = Files.newBufferedWriter(file)) {
            properties.store(out, null);
          }
        });
    return file;
  }

  static void delete(Path folder) throws IOException {
    if (!Files.exists(folder)) {
      return;
    }
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(file);
      }
    }
  }

  private static Path createScratch() throws IOException {
    Path scratch = Files.createTempDirectory("sidetrack-");
    // PostgreSQL may run as another user, who must be able to reach its folder.
    Files.setPosixFilePermissions(scratch, PosixFilePermissions.fromString("rwx--x--x"));
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () -> {
                  ChildProcess.endAll();
                  Unchecked.run(() -> delete(scratch));
                }));
    return scratch;
  }
}
