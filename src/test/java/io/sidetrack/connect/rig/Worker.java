package io.sidetrack.connect.rig;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;

/** A Connect worker in a JVM of its own, with the built archive in its {@code plugin.path}. */
public final class Worker implements AutoCloseable {
  public static final List<String> VERSIONS = List.of("3.6.2", "3.9.1", "4.4.0");

  private static final String DEFAULT_VERSION = System.getProperty("rig.worker", Broker.VERSION);

  private final Broker broker;
  private final ConnectApi api;
  private final Path config;
  private final ChildProcess process;
  private final Optional<ClassArchive> classes;

  /**
   * Returns a builder. Each call of its {@link Builder#start} adds a worker to the same Connect
   * cluster.
   */
  public static Builder on(Broker broker) {
    return new Builder(broker);
  }

  /**
   * The options of a worker that has not started yet. The defaults are Kafka 4.4.0, distributed
   * mode and {@code service_load} plugin discovery.
   */
  public static final class Builder {
    private final Broker broker;
    private final Map<String, String> settings;
    private final List<String> jvmArguments = new ArrayList<>();
    private List<String> jvmFlags = ChildProcess.LIGHTWEIGHT_JVM_FLAGS;
    private String version = DEFAULT_VERSION;
    private boolean standalone;
    private String login;
    private Supplier<Path> pluginPath = PluginPath::inSeparateFolders;

    private Builder(Broker broker) {
      this.broker = broker;
      settings = broker.clientSettings();
      String cluster = "cluster-" + UUID.randomUUID().toString().substring(0, 8);
      settings.put("group.id", cluster);
      for (String store : List.of("config", "offset", "status")) {
        settings.put(store + ".storage.topic", cluster + "-" + store);
        settings.put(store + ".storage.replication.factor", "1");
      }
      settings.put("offset.storage.partitions", "1");
      settings.put("status.storage.partitions", "1");
      settings.put("key.converter", ConnectorConfigs.STRING_CONVERTER);
      settings.put("value.converter", ConnectorConfigs.JSON_CONVERTER);
      settings.put("plugin.discovery", "service_load");
      settings.put("offset.flush.interval.ms", "1000");
      settings.put("scheduled.rebalance.max.delay.ms", "0");
    }

    /** One of {@link Worker#VERSIONS}. */
    public Builder version(String kafkaVersion) {
      version = kafkaVersion;
      return this;
    }

    public Builder standalone() {
      standalone = true;
      return set("offset.storage.file.filename", Folders.scratch("offsets") + "/offsets");
    }

    /** Finds plugins by reflection, as a worker does by default. It takes far longer to start. */
    public Builder scanning() {
      return set("plugin.discovery", "hybrid_warn");
    }

    /** Loads the wrapper and its sinks with one class loader. MongoDB's sink is left out. */
    public Builder oneFolder() {
      pluginPath = PluginPath::inOneFolder;
      return this;
    }

    /**
     * Installs these plugin folders beside Sidetrack. The worker scans for plugins if a folder has
     * no ServiceLoader manifest.
     *
     * @param withRigSinks whether to keep the rig's own sinks and the test plugins
     */
    public Builder plugins(List<Path> folders, boolean withRigSinks) {
      pluginPath = () -> PluginPath.with(folders, withRigSinks);
      return folders.stream().allMatch(PluginPath::hasManifest) ? this : scanning();
    }

    /** Commits every minute, as a worker does by default, instead of every second. */
    public Builder defaultCommitInterval() {
      settings.remove("offset.flush.interval.ms");
      return this;
    }

    /** Makes the REST API ask for this login, with Kafka's own extension. */
    public Builder basicAuth(String user, String password) {
      login = user + ':' + password;
      Path folder = Folders.scratch("basic-auth");
      Path users = Folders.write(folder.resolve("users.properties"), Map.of(user, password));
      String extension = "org.apache.kafka.connect.rest.basic.auth.extension.";
      Path jaas = folder.resolve("jaas.conf");
      String module =
          "KafkaConnect { %sPropertyFileLoginModule required file=\"%s\"; };"
              .formatted(extension, users);
      Unchecked.run(() -> Files.writeString(jaas, module));
      return set("rest.extension.classes", extension + "BasicAuthSecurityRestExtension")
          .jvmArguments("-Djava.security.auth.login.config=" + jaas);
    }

    public Builder set(String key, String value) {
      settings.put(key, value);
      return this;
    }

    /** Adds JVM arguments, such as an agent, or {@code -Drig.log=DEBUG} for Sidetrack's loggers. */
    public Builder jvmArguments(String... arguments) {
      jvmArguments.addAll(List.of(arguments));
      return this;
    }

    /** Replaces {@link ChildProcess#LIGHTWEIGHT_JVM_FLAGS}. */
    public Builder jvmFlags(String... flags) {
      jvmFlags = List.of(flags);
      return this;
    }

    public Worker start() {
      Worker worker = new Worker(this);
      worker.start();
      return worker;
    }
  }

  private Worker(Builder builder) {
    broker = builder.broker;
    api = new ConnectApi("http://" + Ports.HOST + ":" + Ports.free(), builder.login);
    Map<String, String> settings = new HashMap<>(builder.settings);
    settings.merge("listeners", api.url(), (extra, ours) -> ours + "," + extra);
    settings.merge(
        "plugin.path", builder.pluginPath.get().toString(), (extra, ours) -> ours + "," + extra);
    config = Folders.write(Folders.scratch("worker").resolve("worker.properties"), settings);

    Path logging = Folders.TEST_CLASSES.resolve("rig");
    Path jars = jars(builder.version, builder.login != null);
    // Building an archive takes longer than the few starts of any other class path would save.
    boolean isUsualClassPath = builder.version.equals(DEFAULT_VERSION) && builder.login == null;
    classes = Optional.of(jars).filter(any -> isUsualClassPath).map(ClassArchive::new);
    List<String> flags = new ArrayList<>(builder.jvmFlags);
    classes.map(ClassArchive::flags).ifPresent(flags::addAll);
    flags.add(
        builder.version.startsWith("3.")
            ? "-Dlog4j.configuration=" + logging.resolve("worker-log4j.properties").toUri()
            : "-Dlog4j2.configurationFile=" + logging.resolve("worker-log4j2.properties"));
    flags.add("-Drig.log=" + System.getProperty("rig.log", "INFO"));
    flags.addAll(builder.jvmArguments);
    String main =
        "org.apache.kafka.connect.cli.Connect"
            + (builder.standalone ? "Standalone" : "Distributed");
    process = new ChildProcess("worker", ChildProcess.java(flags, jars, main, config.toString()));
  }

  /**
   * Returns the jars of Connect's runtime, with the logging library that this Kafka version ships.
   */
  private static Path jars(String version, boolean withBasicAuth) {
    List<String> jars = new ArrayList<>(List.of("org.apache.kafka:connect-runtime:" + version));
    jars.add(
        version.startsWith("3.")
            ? "org.slf4j:slf4j-reload4j:1.7.36"
            : "org.apache.logging.log4j:log4j-slf4j-impl:2.25.5");
    if (withBasicAuth) {
      jars.add("org.apache.kafka:connect-basic-auth-extension:" + version);
    }
    return MavenJars.of(jars.toArray(String[]::new));
  }

  /** Starts the worker again, on the same port, after its process was stopped or killed. */
  public void start() {
    int before = process.log().length();
    process.start(
        () ->
            process.log().indexOf("Kafka Connect started", before) >= 0
                && api.send("GET", "/connectors/none/config", null).status() == 404
                && api.send("GET", "/connectors", null).status() == 200);
    classes.ifPresent(ClassArchive::save);
  }

  public void restart() {
    process.stop();
    start();
  }

  /** Creates or reconfigures a connector, without waiting for its tasks. */
  public DeployedConnector deploy(String name, Map<String, String> config) {
    DeployedConnector connector = connector(name);
    connector.configure(config);
    return connector;
  }

  /** A connector of this worker's cluster, as seen through this worker. */
  public DeployedConnector connector(String name) {
    return new DeployedConnector(this, name);
  }

  /** The {@code worker_id} that the REST API gives this worker. */
  public String id() {
    return api.url().substring("http://".length());
  }

  public Broker broker() {
    return broker;
  }

  /** The properties file that the worker was started with. */
  public Path configFile() {
    return config;
  }

  public ConnectApi api() {
    return api;
  }

  /** Returns the worker's process, to kill or freeze it, or to read its log, pid or CPU time. */
  public ChildProcess process() {
    return process;
  }

  @Override
  public void close() {
    process.close();
  }
}
