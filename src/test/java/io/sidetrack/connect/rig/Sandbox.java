package io.sidetrack.connect.rig;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * One test's use of the {@link SharedServers}. It gives the test names that no other test uses, and
 * removes the test's connectors and closes its resources afterwards.
 */
public final class Sandbox implements AutoCloseable {
  private static final AtomicInteger SERIAL = new AtomicInteger();

  private final String name = "t%03d".formatted(SERIAL.incrementAndGet());
  private final Deque<AutoCloseable> owned = new ArrayDeque<>();
  private final List<DeployedConnector> connectors = new ArrayList<>();
  private final CpuSlot slot = new CpuSlot();
  private Database database;

  /**
   * Returns a name that is unique to this sandbox, such as {@code t007_orders}. It is valid for
   * topics and tables.
   */
  public String name(String suffix) {
    return name + "_" + suffix;
  }

  public Broker broker() {
    return SharedServers.broker();
  }

  public KafkaTestClient kafka() {
    return broker().kafka();
  }

  /** Creates the topic {@code name(suffix)} and returns its name. */
  public String topic(String suffix, int partitions) {
    kafka().createTopic(name(suffix), partitions, Map.of());
    return name(suffix);
  }

  /** This sandbox's database on the shared PostgreSQL. */
  public Database database() {
    if (database == null) {
      database = SharedServers.postgres().createDatabase(name);
    }
    return database;
  }

  /** Wraps a sink's plain config, for this broker. */
  public Map<String, String> wrap(Map<String, String> plain) {
    return ConnectorConfigs.wrap(plain, broker());
  }

  /** Runs a connector called {@code name("sink")} on the shared worker. */
  public DeployedConnector deploy(Map<String, String> config) {
    return deploy("sink", config);
  }

  public DeployedConnector deploy(String suffix, Map<String, String> config) {
    return deploy(SharedServers.worker(), suffix, config);
  }

  /** Creates the connector {@code name(suffix)} and waits until it and its tasks are running. */
  public DeployedConnector deploy(Worker worker, String suffix, Map<String, String> config) {
    DeployedConnector connector = worker.deploy(name(suffix), config);
    if (!connectors.contains(connector)) {
      connectors.add(connector);
      owned.push(() -> deleteIfPresent(connector));
    }
    return connector.awaitRunning();
  }

  /**
   * Registers a server or another resource to be closed with this sandbox. Resources are closed in
   * reverse order.
   */
  public <T extends AutoCloseable> T own(T resource) {
    owned.push(resource);
    return resource;
  }

  /**
   * Lets another test start beside this one. Call it once the test has started its servers and
   * connectors, if what remains is mostly waiting, as for a timeout to pass.
   */
  public void mostlyWaitFromHere() {
    slot.release();
  }

  /** Waits until the machine has room for this test. */
  void awaitTurn(int weight) {
    slot.take(weight);
    own(slot);
  }

  List<DeployedConnector> connectors() {
    return connectors;
  }

  private static void deleteIfPresent(DeployedConnector connector) {
    Worker worker = connector.worker();
    if (worker.process().isAlive()
        && worker.api().get("/connectors").toString().contains('"' + connector.name() + '"')) {
      connector.delete();
    }
  }

  @Override
  public void close() {
    AutoCloseable resource = owned.poll();
    if (resource != null) {
      try {
        Unchecked.run(resource::close);
      } finally {
        close();
      }
    }
  }
}
