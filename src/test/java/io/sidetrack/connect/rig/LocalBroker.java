package io.sidetrack.connect.rig;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** A broker in a JVM of its own. It keeps its port and its data across restarts. */
public final class LocalBroker implements Broker {
  private static final String CLUSTER_ID = "c2lkZXRyYWNrLXJpZy0wMQ";

  private final int port = Ports.free();
  private final ChildProcess process;
  private final ClassArchive classes;
  private final KafkaTestClient kafka;

  public static Builder builder() {
    return new Builder();
  }

  /** The options of a broker that has not started yet. */
  public static final class Builder {
    private final Map<String, String> settings = new HashMap<>(SETTINGS);
    private final Map<String, Integer> listeners = new HashMap<>();
    private List<String> jvmFlags = ChildProcess.LIGHTWEIGHT_JVM_FLAGS;

    private boolean withTestClasses;

    public Builder set(String key, String value) {
      settings.put(key, value);
      return this;
    }

    /** Puts the tests' classes on the broker's class path, so that a setting can name one. */
    public Builder withTestClasses() {
      withTestClasses = true;
      return this;
    }

    /** Adds a listener named after its protocol, such as SASL_SSL, beside the rig's PLAINTEXT. */
    public Builder listener(String protocol, int port) {
      listeners.put(protocol, port);
      return this;
    }

    /** Replaces {@link ChildProcess#LIGHTWEIGHT_JVM_FLAGS}. */
    public Builder jvmFlags(String... flags) {
      jvmFlags = List.of(flags);
      return this;
    }

    public LocalBroker start() {
      LocalBroker broker = new LocalBroker(this);
      broker.start();
      return broker;
    }
  }

  private LocalBroker(Builder builder) {
    Path jars =
        MavenJars.of("org.apache.kafka:kafka_2.13:" + VERSION, "org.slf4j:slf4j-simple:1.7.36");
    Path data = Folders.scratch("kafka");
    Map<String, String> settings = settings(builder);
    copyContents(formattedStorage(jars, settings), data);
    classes = new ClassArchive(jars);
    List<String> flags = new ArrayList<>(builder.jvmFlags);
    flags.addAll(classes.flags());
    flags.add("-Dorg.slf4j.simpleLogger.defaultLogLevel=warn");
    flags.add("-Dorg.slf4j.simpleLogger.log.kafka.authorizer.logger=info");
    List<String> command = ChildProcess.java(flags, jars, "kafka.Kafka", config(settings, data));
    if (builder.withTestClasses) {
      int classPath = command.indexOf("-cp") + 1;
      command.set(classPath, command.get(classPath) + File.pathSeparator + Folders.TEST_CLASSES);
    }
    process = new ChildProcess("broker", command);
    kafka = new KafkaTestClient(clientSettings());
  }

  private Map<String, String> settings(Builder builder) {
    String controller = Ports.HOST + ":" + Ports.free();
    List<String> listeners = new ArrayList<>(List.of("PLAINTEXT://" + bootstrapServers()));
    builder.listeners.forEach((name, at) -> listeners.add(name + "://" + Ports.HOST + ":" + at));
    Map<String, String> settings = new HashMap<>();
    settings.put("process.roles", "broker,controller");
    settings.put("node.id", "1");
    settings.put("controller.quorum.voters", "1@" + controller);
    settings.put("controller.listener.names", "CONTROLLER");
    settings.put("advertised.listeners", String.join(",", listeners));
    settings.put("listeners", String.join(",", listeners) + ",CONTROLLER://" + controller);
    settings.put(
        "listener.security.protocol.map",
        "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,"
            + "SASL_PLAINTEXT:SASL_PLAINTEXT,SASL_SSL:SASL_SSL");
    settings.putAll(builder.settings);
    return settings;
  }

  /**
   * Returns formatted storage from the cache. Formatting takes a JVM start, and its result depends
   * only on the node's id.
   */
  private static Path formattedStorage(Path jars, Map<String, String> settings) {
    return Folders.cached(
        "storage-" + VERSION,
        folder -> {
          String[] format = {
            "kafka.tools.StorageTool", "format", "-t", CLUSTER_ID, "-c", config(settings, folder)
          };
          Programs.run(ChildProcess.java(ChildProcess.LIGHTWEIGHT_JVM_FLAGS, jars, format))
              .orThrow();
        });
  }

  private static void copyContents(Path from, Path to) {
    for (Path file : Folders.list(from)) {
      Path copy = Unchecked.get(() -> Files.copy(file, to.resolve(file.getFileName())));
      if (Files.isDirectory(file)) {
        copyContents(file, copy);
      }
    }
  }

  private static String config(Map<String, String> settings, Path data) {
    Map<String, String> all = new HashMap<>(settings);
    all.put("log.dirs", data.toString());
    return Folders.write(Folders.scratch("broker").resolve("server.properties"), all).toString();
  }

  /** Starts the broker again after {@code process().stop()} or {@code process().kill()}. */
  public void start() {
    process.start(
        () ->
            Ports.accepts(port)
                && !kafka.admin().describeCluster().nodes().get(5, TimeUnit.SECONDS).isEmpty());
    classes.save();
  }

  public void restart() {
    process.stop();
    start();
  }

  public ChildProcess process() {
    return process;
  }

  @Override
  public String bootstrapServers() {
    return Ports.HOST + ":" + port;
  }

  @Override
  public KafkaTestClient kafka() {
    return kafka;
  }

  @Override
  public void close() {
    kafka.close();
    process.close();
  }
}
