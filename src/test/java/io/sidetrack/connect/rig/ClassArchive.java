package io.sidetrack.connect.rig;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * The JVM's class data sharing for one class path. The first server lists the classes that it
 * loads, and every later one maps them ready-made instead of parsing and verifying them.
 */
final class ClassArchive {
  private static final String FILE = "classes.jsa";

  private final Path jars;
  private final String name;
  private final Path loaded = Folders.scratch("classes").resolve("loaded");

  ClassArchive(Path jars) {
    this.jars = jars;
    name = "classes-" + jars.getFileName() + "-" + System.getProperty("java.vm.version");
  }

  /** A JVM ignores an archive that doesn't match its class path, so a stale one does no harm. */
  List<String> flags() {
    Path archive = Folders.inCache(name).resolve(FILE);
    return Files.exists(archive)
        ? List.of("-XX:SharedArchiveFile=" + archive)
        : List.of("-XX:DumpLoadedClassList=" + loaded);
  }

  /** Builds the archive if there is none. Call it once the server has started. */
  void save() {
    Folders.cached(
        name,
        folder -> {
          // The server may be halfway through a line.
          String list = Files.readString(loaded);
          Path whole = folder.resolve("classes.list");
          Files.writeString(whole, list.substring(0, list.lastIndexOf('\n') + 1));
          List<String> dump =
              List.of(
                  "-Xshare:dump",
                  "-XX:SharedClassListFile=" + whole,
                  "-XX:SharedArchiveFile=" + folder.resolve(FILE));
          // If this fails, servers start as they would have without it.
          Programs.run(ChildProcess.java(dump, jars));
        });
  }
}
