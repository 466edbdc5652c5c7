package io.sidetrack.connect.release;

import io.sidetrack.connect.SidetrackSinkConnector;
import java.io.File;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.ServiceLoader;
import java.util.stream.Stream;

/** Finds Sidetrack's classes without naming them, so that a rename cannot rename the check too. */
final class MainClasses {
  private MainClasses() {}

  /** Every compiled class that is not a test. None is initialised. */
  static List<Class<?>> all() throws Exception {
    Path root = Path.of(location(SidetrackSinkConnector.class).toURI());
    List<Class<?>> classes = new ArrayList<>();
    try (Stream<Path> files = Files.walk(root)) {
      for (Path file : files.filter(each -> each.toString().endsWith(".class")).toList()) {
        String path = root.relativize(file).toString();
        String name = path.replaceFirst("\\.class$", "").replace(File.separatorChar, '.');
        classes.add(Class.forName(name, false, MainClasses.class.getClassLoader()));
      }
    }
    return classes;
  }

  /** Sidetrack's plugins of one kind, found through the service files as a worker finds them. */
  static <T> List<T> plugins(Class<T> kind) {
    String ours = location(SidetrackSinkConnector.class).toString();
    return ServiceLoader.load(kind).stream()
        .filter(provider -> location(provider.type()).toString().equals(ours))
        .map(ServiceLoader.Provider::get)
        .toList();
  }

  private static URL location(Class<?> type) {
    return type.getProtectionDomain().getCodeSource().getLocation();
  }
}
