package io.sidetrack.connect.rig;

import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;

/**
 * Iceberg's own code for creating and reading a table. It runs in a class loader of its own, which
 * keeps Iceberg and Hadoop off the module's class path, and so is called by reflection.
 */
final class IcebergLibrary {
  private static final ClassLoader LOADER = newLoader();

  private IcebergLibrary() {}

  /** Returns the sink's jars, with the Hadoop client that a Hadoop catalog and Parquet need. */
  static Path jars() {
    return MavenJars.without(
        List.of("org.apache.kafka", "org.slf4j"),
        "org.apache.iceberg:iceberg-kafka-connect:1.12.0",
        "org.apache.iceberg:iceberg-parquet:1.12.0",
        "org.apache.iceberg:iceberg-orc:1.12.0",
        "org.apache.hadoop:hadoop-client-api:3.4.2",
        "org.apache.hadoop:hadoop-client-runtime:3.4.2");
  }

  static void createTable(Path location, String schemaJson) {
    inLoader(
        () -> {
          Object schema = method("SchemaParser", "fromJson", String.class).invoke(null, schemaJson);
          return method("Tables", "create", type("Schema"), String.class)
              .invoke(newTables(), schema, "file:" + location);
        });
  }

  /** Returns the values of each row of the current snapshot, in the order of the columns. */
  static List<Object[]> readRows(Path location) {
    return inLoader(
        () -> {
          Object scan =
              method("data.IcebergGenerics", "read", type("Table")).invoke(null, load(location));
          Object records = method("data.IcebergGenerics$ScanBuilder", "build").invoke(scan);
          Method size = method("StructLike", "size");
          Method get = method("data.Record", "get", int.class);
          List<Object[]> rows = new ArrayList<>();
          try (AutoCloseable closing = (AutoCloseable) records) {
            for (Object record : (Iterable<?>) records) {
              Object[] row = new Object[(int) size.invoke(record)];
              for (int column = 0; column < row.length; column++) {
                row[column] = get.invoke(record, column);
              }
              rows.add(row);
            }
          }
          return rows;
        });
  }

  /** Returns the summary of each snapshot, with the oldest first. */
  static List<Map<?, ?>> readSummaries(Path location) {
    return inLoader(
        () -> {
          List<Map<?, ?>> summaries = new ArrayList<>();
          for (Object each : (Iterable<?>) method("Table", "snapshots").invoke(load(location))) {
            summaries.add((Map<?, ?>) method("Snapshot", "summary").invoke(each));
          }
          return summaries;
        });
  }

  private static Object load(Path location) throws Exception {
    return method("Tables", "load", String.class).invoke(newTables(), "file:" + location);
  }

  private static Object newTables() throws Exception {
    return type("hadoop.HadoopTables").getConstructor().newInstance();
  }

  private static Method method(String type, String name, Class<?>... parameters) throws Exception {
    return type(type).getMethod(name, parameters);
  }

  private static Class<?> type(String name) throws ClassNotFoundException {
    return LOADER.loadClass("org.apache.iceberg." + name);
  }

  /** Iceberg and Hadoop find their file systems and formats through the context class loader. */
  private static <T> T inLoader(Callable<T> call) {
    Thread thread = Thread.currentThread();
    ClassLoader before = thread.getContextClassLoader();
    thread.setContextClassLoader(LOADER);
    try {
      return Unchecked.get(call::call);
    } finally {
      thread.setContextClassLoader(before);
    }
  }

  private static ClassLoader newLoader() {
    List<Path> jars = new ArrayList<>(Folders.list(jars()));
    jars.addAll(Folders.list(MavenJars.of("org.slf4j:slf4j-nop:2.0.20")));
    return new URLClassLoader(
        jars.stream().map(jar -> Unchecked.get(jar.toUri()::toURL)).toArray(URL[]::new),
        ClassLoader.getPlatformClassLoader());
  }
}
