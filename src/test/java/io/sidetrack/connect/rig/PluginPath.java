package io.sidetrack.connect.rig;

import static java.nio.file.FileVisitOption.FOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import io.sidetrack.connect.version.Version;
import java.io.IOException;
import java.lang.reflect.Modifier;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.ZipFile;
import org.apache.kafka.common.config.provider.ConfigProvider;
import org.apache.kafka.connect.sink.SinkConnector;
import org.apache.kafka.connect.source.SourceConnector;
import org.apache.kafka.connect.storage.Converter;
import org.apache.kafka.connect.storage.HeaderConverter;
import org.apache.kafka.connect.transforms.Transformation;
import org.apache.kafka.connect.transforms.predicates.Predicate;

/** Lays out a worker's {@code plugin.path}: the built archive, two real sinks, the test plugins. */
public final class PluginPath {
  /** The Hub archive that {@code mvn package} builds. */
  public static final Path ARCHIVE =
      Folders.TARGET.resolve(
          "components/packages/sidetrack-kafka-connect-sidetrack-" + Version.CURRENT + ".zip");

  private static final String TEST_PLUGINS = "io/sidetrack/connect/testplugins";
  private static final List<Class<?>> KINDS =
      List.of(
          SinkConnector.class,
          SourceConnector.class,
          Converter.class,
          HeaderConverter.class,
          Transformation.class,
          Predicate.class,
          ConfigProvider.class);

  private static Path separate;

  private PluginPath() {}

  /** Returns a plugin path with one folder, and so one class loader, for each plugin. */
  static synchronized Path inSeparateFolders() {
    if (separate == null) {
      Path root = Folders.scratch("plugins");
      Unchecked.run(
          () -> {
            unzip(ARCHIVE, root);
            linkAll(debezium(), root.resolve("debezium-jdbc"));
            installMongo(root.resolve("mongodb"));
            installTestPlugins(root.resolve("test-plugins"));
          });
      separate = root;
    }
    return separate;
  }

  /** Returns a plugin path with Sidetrack, these plugin folders, and perhaps the rig's sinks. */
  static Path with(List<Path> folders, boolean rigSinks) {
    Path root = Folders.scratch("plugins");
    Unchecked.run(
        () -> {
          if (rigSinks) {
            linkAll(inSeparateFolders(), root);
          } else {
            unzip(ARCHIVE, root);
          }
          for (int i = 0; i < folders.size(); i++) {
            Files.createSymbolicLink(root.resolve("plugin-" + i), folders.get(i).toAbsolutePath());
          }
        });
    return root;
  }

  /** Returns the folder of the test plugins, as a user would install it. */
  public static Path testPlugins() {
    return inSeparateFolders().resolve("test-plugins");
  }

  /** Whether a jar in the folder declares a plugin, so that a worker finds it without scanning. */
  static boolean hasManifest(Path folder) {
    try (Stream<Path> files = Unchecked.get(() -> Files.walk(folder, FOLLOW_LINKS))) {
      return files
          .filter(file -> file.toString().endsWith(".jar"))
          .anyMatch(jar -> Unchecked.get(() -> declaresPlugin(jar)));
    }
  }

  private static boolean declaresPlugin(Path file) throws IOException {
    try (ZipFile jar = new ZipFile(file.toFile())) {
      return KINDS.stream()
          .anyMatch(kind -> jar.getEntry("META-INF/services/" + kind.getName()) != null);
    }
  }

  /**
   * Returns a plugin path that puts Sidetrack, Debezium and the test plugins under one class
   * loader, as MSK Connect does.
   */
  static Path inOneFolder() {
    Path root = Folders.scratch("plugins");
    Unchecked.run(
        () -> {
          Path folder = root.resolve("all");
          linkAll(debezium(), folder);
          unzip(ARCHIVE, folder);
          writeTestPlugins(folder.resolve("test-plugins.jar"));
        });
    return root;
  }

  /**
   * Returns Debezium's jars without Jackson, which would clash with the worker's Jackson that
   * JsonConverter uses.
   */
  private static Path debezium() {
    return MavenJars.without(
        List.of("org.apache.kafka", "org.slf4j", "com.fasterxml.jackson.core"),
        "io.debezium:debezium-connector-jdbc:3.5.0.Final");
  }

  private static void installMongo(Path folder) throws IOException {
    linkAll(
        MavenJars.without(
            List.of("org.apache.kafka", "org.slf4j"),
            "org.mongodb.kafka:mongo-kafka-connect:2.0.1"),
        folder);
    // MongoDB's sink has no ServiceLoader manifest. Operators add one like this with
    // connect-plugin-path.sh.
    try (FileSystem jar = newJar(folder.resolve("manifest.jar"))) {
      declare(jar, SinkConnector.class, ConnectorConfigs.MONGO_SINK);
    }
  }

  private static void installTestPlugins(Path folder) throws Exception {
    Files.createDirectories(folder);
    writeTestPlugins(folder.resolve("test-plugins.jar"));
    Folders.link(
        Path.of(
            org.postgresql.Driver.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI()),
        folder);
  }

  private static void writeTestPlugins(Path file) throws Exception {
    try (FileSystem jar = newJar(file);
        Stream<Path> files = Files.walk(Folders.TEST_CLASSES.resolve(TEST_PLUGINS))) {
      for (Path classFile : files.filter(f -> f.toString().endsWith(".class")).toList()) {
        String entry = Folders.TEST_CLASSES.relativize(classFile).toString();
        copy(classFile, jar.getPath(entry));
        String name = entry.substring(0, entry.lastIndexOf('.')).replace('/', '.');
        Class<?> type = Class.forName(name, false, PluginPath.class.getClassLoader());
        for (Class<?> kind : KINDS) {
          if (kind.isAssignableFrom(type) && isPublicAndConcrete(type)) {
            declare(jar, kind, name);
          }
        }
      }
    }
  }

  private static boolean isPublicAndConcrete(Class<?> type) {
    return Modifier.isPublic(type.getModifiers()) && !Modifier.isAbstract(type.getModifiers());
  }

  private static void declare(FileSystem jar, Class<?> kind, String name) throws IOException {
    Path services = Files.createDirectories(jar.getPath("META-INF/services"));
    Files.writeString(services.resolve(kind.getName()), name + "\n", CREATE, APPEND);
  }

  private static FileSystem newJar(Path file) throws IOException {
    return FileSystems.newFileSystem(file, Map.of("create", "true"));
  }

  private static void linkAll(Path jars, Path folder) throws IOException {
    Files.createDirectories(folder);
    Folders.list(jars).forEach(jar -> Folders.link(jar, folder));
  }

  /** Unpacks an archive. File permissions are not kept. */
  public static void unzip(Path archive, Path folder) throws IOException {
    if (!Files.exists(archive)) {
      throw new IllegalStateException(archive + " is missing: run mvn package first.");
    }
    try (FileSystem zip = FileSystems.newFileSystem(archive);
        Stream<Path> entries = Files.walk(zip.getPath(""))) {
      for (Path entry : entries.filter(Files::isRegularFile).toList()) {
        copy(entry, folder.resolve(entry.toString()));
      }
    }
  }

  private static void copy(Path from, Path to) throws IOException {
    Files.createDirectories(to.getParent());
    Files.copy(from, to);
  }
}
