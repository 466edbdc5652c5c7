package io.sidetrack.connect.cases;

import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.rig.Broker;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.LocalBroker;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.StartsFirst;
import io.sidetrack.connect.rig.TcpRelay;
import io.sidetrack.connect.rig.Wait;
import io.sidetrack.connect.rig.Worker;
import io.sidetrack.connect.store.tools.ClusterClient;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.api.Test;

/**
 * Kafka refuses the login or the certificate of Sidetrack's clients, on a worker that logs INFO.
 */
@OnRig
@StartsFirst
class RefusedLoginIT {
  private static final String TOPIC = "orders";
  private static final String JAAS = "sidetrack.kafka.sasl.jaas.config";
  private static final String TRUST_STORE = "sidetrack.kafka.ssl.truststore.location";
  private static final Duration WINDOW = Duration.ofSeconds(20);

  /** About 60 of them are the worker's own, about the restart of a task. */
  private static final int MOST_ENTRIES = 200;

  private SecuredCluster cluster;
  private Worker worker;
  private WitnessSinkFixture witness;

  @Test
  void aRefusalLogsLittleAndEndsByItselfOnceItIsMended(Sandbox box) throws Exception {
    // Logins expire, so that a changed password reaches the connections of a running task.
    cluster =
        box.own(new SecuredCluster(LocalBroker.builder().set("connections.max.reauth.ms", "3000")));
    allowEverything();
    cluster.broker.kafka().createTopic(TOPIC, 1, Map.of());
    Path logging = Folders.TEST_CLASSES.resolve("rig/worker-log4j2-default.properties");
    worker =
        box.own(
            Worker.on(cluster.broker)
                .version("4.4.0")
                .jvmArguments("-Dlog4j2.configurationFile=" + logging)
                .start());
    witness = new WitnessSinkFixture(box);
    Path trusted = Files.copy(cluster.certificate(), Folders.scratch("trust").resolve("ca.pem"));
    Path untrusted = cluster.anotherCertificate();
    DeployedConnector atStart = deploy("password-at-start", cluster.certificate());
    DeployedConnector running = deploy("password-while-running", cluster.certificate());
    DeployedConnector certificate = deploy("certificate-at-start", trusted);
    List<DeployedConnector> sinks = List.of(atStart, running, certificate);
    sendAndAwait(sinks, "before");
    validationNamesTheSettingAtFault(untrusted);
    box.mostlyWaitFromHere();

    cluster.setPassword(atStart.name(), "another");
    cluster.setPassword(running.name(), "another");
    Files.copy(untrusted, trusted, REPLACE_EXISTING);
    Map<DeployedConnector, Integer> logged = new HashMap<>();
    sinks.forEach(sink -> logged.put(sink, sink.log().length()));
    atStart.restartTask(0);
    certificate.restartTask(0);
    // The quantity under test is a rate, so there is no outcome to wait for.
    Thread.sleep(WINDOW.toMillis());

    for (DeployedConnector sink : sinks) {
      List<String> lines = sink.log().substring(logged.get(sink)).lines().toList();
      long entries = lines.stream().filter(line -> line.matches("\\d\\d:\\d\\d:.*")).count();
      System.out.printf(
          "%s: %d entries, %d lines in %s%n", sink.name(), entries, lines.size(), WINDOW);
      assertThat(entries).as(sink.name()).isLessThan(MOST_ENTRIES);
    }
    awaitHold(atStart, "the user name and password in sasl.jaas.config");
    awaitHold(running, "the user name and password in sasl.jaas.config");
    awaitHold(certificate, "the trust store");

    cluster.setPassword(atStart.name(), SecuredCluster.PASSWORD);
    cluster.setPassword(running.name(), SecuredCluster.PASSWORD);
    Files.copy(cluster.certificate(), trusted, REPLACE_EXISTING);
    sendAndAwait(sinks, "after");
    for (DeployedConnector sink : sinks) {
      assertThat(sink.awaitEvent(Event.Type.HOLD_BEGAN).cause().code()).isEqualTo("kafka");
    }
    assertThat(worker.process().log()).doesNotContain(SecuredCluster.PASSWORD);
    anAdminClientFindsBrokersThatHaveMoved(box);
  }

  /** The bootstrap addresses first lead to this test's broker, and later to the shared one. */
  private void anAdminClientFindsBrokersThatHaveMoved(Sandbox box) {
    String topic = box.topic("moved", 1);
    TcpRelay before = box.own(relayTo(cluster.broker));
    TcpRelay after = box.own(relayTo(box.broker()));
    after.cut();
    Map<String, String> settings =
        Map.of(
            "bootstrap.servers",
            before.address() + "," + after.address(),
            "default.api.timeout.ms",
            "3000");
    ClusterClient client = box.own(ClusterClient.connect(settings, "moving"));
    assertThat(client.listTopics()).contains(TOPIC).doesNotContain(topic);

    worker.process().kill();
    cluster.broker.process().kill();
    before.cut();
    after.restore();

    Wait.patiently().ignoreExceptions().until(() -> client.listTopics().contains(topic));
  }

  private static TcpRelay relayTo(Broker broker) {
    URI address = URI.create("tcp://" + broker.bootstrapServers());
    return new TcpRelay(new InetSocketAddress(address.getHost(), address.getPort()));
  }

  private void validationNamesTheSettingAtFault(Path untrusted) {
    Map<String, String> errors = worker.api().validate(config("stranger", cluster.certificate()));
    assertThat(errors).containsOnlyKeys(JAAS);
    assertThat(errors.get(JAAS))
        .contains("Authentication failed", "the user name and password")
        .doesNotContain(SecuredCluster.PASSWORD);

    errors = worker.api().validate(config("sidetrack", untrusted));
    assertThat(errors).containsOnlyKeys(TRUST_STORE);
    assertThat(errors.get(TRUST_STORE)).contains("SSL handshake failed", "the trust store");

    assertThat(
            worker
                .api()
                .validate(config("sidetrack", untrusted.resolveSibling("absent.pem")))
                .values())
        .singleElement()
        .asString()
        .contains("absent.pem");
  }

  private void allowEverything() {
    for (ResourceType type : List.of(ResourceType.TOPIC, ResourceType.GROUP)) {
      cluster.grant(
          new AclBinding(
              new ResourcePattern(type, "*", PatternType.LITERAL),
              new AccessControlEntry("User:*", "*", AclOperation.ALL, AclPermissionType.ALLOW)));
    }
  }

  private DeployedConnector deploy(String name, Path trustStore) {
    cluster.setPassword(name, SecuredCluster.PASSWORD);
    return worker.deploy(name, config(name, trustStore)).awaitRunning();
  }

  private Map<String, String> config(String user, Path trustStore) {
    Map<String, String> config = witness.config("1s", TOPIC);
    config.putAll(cluster.settings("sidetrack.kafka."));
    config.put(
        JAAS, cluster.settings("jaas").get("jaas").replace("\"sidetrack\"", '"' + user + '"'));
    config.put(TRUST_STORE, trustStore.toString());
    return config;
  }

  private void sendAndAwait(List<DeployedConnector> sinks, String value) {
    cluster.broker.kafka().send(WitnessSinkFixture.records(TOPIC, value));
    sinks.forEach(sink -> sink.awaitNoLag(TOPIC));
    assertThat(witness.landed()).filteredOn(value::equals).hasSameSizeAs(sinks);
  }

  private static void awaitHold(DeployedConnector sink, String advice) {
    sink.await()
        .until(
            () ->
                sink.log()
                    .lines()
                    .anyMatch(line -> line.contains("Holding") && line.contains(advice)));
  }
}
