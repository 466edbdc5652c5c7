package io.sidetrack.connect.rig;

import static org.apache.kafka.clients.CommonClientConfigs.BOOTSTRAP_SERVERS_CONFIG;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.testcontainers.DockerClientFactory;

/** A one-node KRaft cluster. It creates no topic by itself, as in production. */
public interface Broker extends AutoCloseable {
  String VERSION = "4.4.0";

  /** Broker settings that suit a short-lived cluster of one node. */
  Map<String, String> SETTINGS =
      Map.of(
          "auto.create.topics.enable", "false",
          "group.initial.rebalance.delay.ms", "0",
          "group.min.session.timeout.ms", "1000",
          "offsets.topic.num.partitions", "1",
          "offsets.topic.replication.factor", "1",
          "transaction.state.log.num.partitions", "1",
          "transaction.state.log.replication.factor", "1",
          "transaction.state.log.min.isr", "1",
          "log.cleaner.dedupe.buffer.size", "8388608");

  /**
   * Starts a broker: in a container if Docker is available and {@code -Drig.broker=local} is not
   * set, and otherwise as a local process.
   */
  static Broker start() {
    boolean docker =
        !"local".equals(System.getProperty("rig.broker"))
            && (System.getenv("DOCKER_HOST") != null
                || Files.exists(Path.of("/var/run/docker.sock")))
            && DockerClientFactory.instance().isDockerAvailable();
    return docker ? new ContainerBroker() : LocalBroker.builder().start();
  }

  String bootstrapServers();

  /**
   * Returns the settings that a client needs to connect, in a new map that the caller may change.
   */
  default Map<String, String> clientSettings() {
    return new HashMap<>(Map.of(BOOTSTRAP_SERVERS_CONFIG, bootstrapServers()));
  }

  /** Returns the test's clients for this broker. They are closed with the broker. */
  KafkaTestClient kafka();

  @Override
  void close();
}
