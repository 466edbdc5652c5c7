package io.sidetrack.connect.cases;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.cli.fleet.FleetCli;
import io.sidetrack.connect.cli.fleet.PlainSinks;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.rig.Broker;
import io.sidetrack.connect.rig.ChildProcess;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.MavenJars;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Ports;
import io.sidetrack.connect.rig.Programs;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.Worker;
import io.sidetrack.connect.testplugins.SilentConnector;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.resource.PatternType;
import org.junit.jupiter.api.Test;

/**
 * A fleet on the oldest supported worker, behind TLS and basic authentication, on a cluster where
 * Sidetrack's user may create nothing.
 */
@OnRig
class SecuredFleetIT {
  private static final String PASSWORD = "rest-secret";

  private final List<String> options = new ArrayList<>(List.of("--all", "--topic-prefix=st."));
  private FleetCli cli;

  @Test
  void oneSetupGrantsWhatTheFleetNeeds(Sandbox box) {
    SecuredCluster cluster = box.own(new SecuredCluster());
    cluster.broker.kafka().createTopic("orders", 1, Map.of());
    Map<String, String> client = cluster.settings("sidetrack.kafka.");
    Path authority = Path.of(client.get("sidetrack.kafka.ssl.truststore.location"));
    String https = "https://" + Ports.HOST + ":" + Ports.free();
    Worker.Builder builder =
        Worker.on(cluster.broker)
            .version("3.6.2")
            .basicAuth("admin", PASSWORD)
            .set("listeners", https)
            .set("listeners.https.ssl.keystore.type", "PKCS12")
            .set(
                "listeners.https.ssl.keystore.location",
                authority.resolveSibling("broker.p12").toString())
            .set("listeners.https.ssl.keystore.password", SecuredCluster.PASSWORD);
    cluster.settings("config.providers").forEach(builder::set);
    Worker worker = box.own(builder.start());
    Map<String, DeployedConnector> sinks = new HashMap<>();
    for (String name : List.of("billing", "shop")) {
      sinks.put(
          name,
          worker.deploy(name, PlainSinks.jdbc(box.database(), name, "orders")).awaitRunning());
    }
    worker.deploy("source", Map.of("connector.class", SilentConnector.class.getName()));
    cli = FleetCli.of(worker).through(https);
    client.forEach((key, value) -> options.add("--set=" + key + '=' + value));
    options.add("--set=sidetrack.retry.delays=1m");

    Map<String, String> rest = new HashMap<>();
    assertThat(wrap(rest).expect(ExitCode.ERROR).err()).contains("TLS", "ssl.truststore.");
    rest.put("ssl.truststore.type", "PEM");
    rest.put("ssl.truststore.location", authority.toString());
    rest.put("basic.auth.user.info", "admin:wrong-secret");
    assertThat(wrap(rest).expect(ExitCode.ERROR).err())
        .contains("HTTP 401", "basic.auth.user.info")
        .doesNotContain("secret");
    rest.put("basic.auth.user.info", "admin:" + PASSWORD);
    FleetCli.Run refused = wrap(rest, "--apply", "--yes").expect(ExitCode.ATTENTION);
    assertThat(refused.out()).contains("refused: 2, skipped: 1", "kafka-acls.sh");

    String setup =
        wrap(rest, "--setup=commands", "--principal=sidetrack").expect(ExitCode.OK).out();
    runAsAdministrator(setup.replace(cluster.address(), cluster.broker.bootstrapServers()));
    assertThat(cluster.acls())
        .map(
            acl ->
                acl.pattern().name()
                    + (acl.pattern().patternType() == PatternType.PREFIXED ? "*" : ""))
        .containsOnly("st.*", "connect-*", "orders");

    box.mostlyWaitFromHere();
    cluster.broker.kafka().send(Order.goodRecords("orders", 1, 10));
    FleetCli.Run run = wrap(rest, "--apply", "--yes").expect(ExitCode.OK);
    assertThat(run.out())
        .contains("skipped: 1, wrapped: 2", "st.shop-*", "It is a source connector");
    assertThat(run.out() + run.err()).doesNotContain(PASSWORD, SecuredCluster.PASSWORD);
    cluster
        .broker
        .kafka()
        .send(List.of(Order.bad(11).record("orders"), Order.good(12).record("orders")));
    sinks.forEach((name, sink) -> PlainSinks.awaitRows(sink, box.database(), name, 11));
    sinks.get("shop").await().until(() -> cluster.broker.kafka().count("st.shop-dlq") == 1);
  }

  private FleetCli.Run wrap(Map<String, String> rest, String... more) {
    Path file = Folders.write(Folders.scratch("rest").resolve("connect.properties"), rest);
    List<String> line = new ArrayList<>(List.of("wrap", "--connect-config=" + file));
    line.addAll(options);
    line.addAll(List.of(more));
    return cli.run(line.toArray(String[]::new));
  }

  private static void runAsAdministrator(String commands) {
    String tool =
        "'%s' %s -cp '%s/*' org.apache.kafka.tools."
            .formatted(
                Programs.JAVA,
                String.join(" ", ChildProcess.LIGHTWEIGHT_JVM_FLAGS),
                MavenJars.of("org.apache.kafka:kafka-tools:" + Broker.VERSION));
    String script =
        commands
            .replace("kafka-acls.sh", tool + "AclCommand")
            .replace("kafka-topics.sh", tool + "TopicCommand");
    Programs.run(List.of("sh", "-ec", script)).orThrow();
  }
}
