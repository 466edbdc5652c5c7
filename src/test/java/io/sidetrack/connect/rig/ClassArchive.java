package io.sidetrack.connect.rig;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * A class data sharing (CDS) archive for one class path, which makes servers start faster. The
 * first server lists the classes that it loads. Later servers map those classes from the archive
 * instead of parsing and verifying them.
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

  /**
   * Returns the JVM flags that use the archive or, if there is none, that list the loaded classes.
   * A JVM ignores an archive that does not match its class path, so a stale archive does no harm.
   */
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
          // The server may still be writing the last line of the list.
          String list = Files.readString(loaded);
          Path whole = folder.resolve("classes.list");
          Files.writeString(whole, list.substring(0, list.lastIndexOf('\n') + 1));
          List<String> dump =
              List.of(
                  "-Xshare:dump",
                  "-XX:SharedClassListFile=" + whole,
                  "-XX:SharedArchiveFile=" + folder.resolve(FILE));
          // A failure is ignored, because servers also start without an archive.
          Programs.run(ChildProcess.java(dump, jars));
        });
  }
}
