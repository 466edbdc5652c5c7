package io.sidetrack.connect.cli;

import static io.sidetrack.connect.cli.StatusIT.assertStates;
import static io.sidetrack.connect.cli.StatusIT.failedCheck;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.LocalBroker;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Ports;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.StartsFirst;
import io.sidetrack.connect.rig.Unchecked;
import io.sidetrack.connect.rig.Worker;
import io.sidetrack.connect.testplugins.Tally;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.config.provider.FileConfigProvider;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.api.Test;

/**
 * {@code sidetrack status} as production has it: Kafka has passwords and ACLs, and the worker has
 * the default commit interval.
 */
@OnRig
@StartsFirst
class SecuredStatusIT {
  private static final String MODULE =
      "org.apache.kafka.common.security.plain.PlainLoginModule required ";

  private final int port = Ports.free();
  private final Cli oncall = new Cli(Ports.HOST + ":" + port);
  private final Path oncallConfig = Folders.scratch("status").resolve("oncall.properties");
  private final Path taskConfig = oncallConfig.resolveSibling("task.properties");
  private Sandbox box;
  private LocalBroker broker;
  private Worker worker;

  @Test
  void statusIsTrueWithTheManualsAclsAWrongPasswordAndRareCommits(Sandbox box) {
    startCluster(box);
    CountedSink transactional = deployForOncall("transactional");
    CountedSink paused = deployForOncall("paused").deliver(1);
    CountedSink fast = new CountedSink(box, worker, "fast", 1).deploy();
    CountedSink restarted = new CountedSink(box, worker, "restarted", 1);
    restarted.deploy(withPasswordFromFile(restarted)).deliver(1);
    CountedSink neverStarted = new CountedSink(box, worker, "new", 1);
    neverStarted.deployStopped(withPasswordFromFile(neverStarted));
    // Validation refuses a wrong password, so it goes wrong only afterwards.
    Folders.write(taskConfig, login("task", "wrong"));
    restarted.sink().restartTask(0);
    neverStarted.sink().resume();
    transactional.sendInTransaction(2, true);
    paused.sink().pause();
    paused.send(2);
    transactional.sink().await().until(() -> transactional.sink().lag(transactional.topic) == 1);
    Instant sent = Instant.now();
    box.mostlyWaitFromHere();

    aBurstThatIsDeliveredAndNotYetCommittedIsNotBehind(fast);
    aTaskThatCanWriteNothingIsNotFlowing(restarted, neverStarted);
    StatusIT.awaitStallTime(box, sent);
    theRightToDescribeTheSourceIsEnough(transactional, paused);
  }

  private void aBurstThatIsDeliveredAndNotYetCommittedIsNotBehind(CountedSink fast) {
    fast.awaitState("idle");
    fast.deliver(1).send(30_000);
    fast.sink().await().until(() -> fast.tally.get(Tally.Slot.RECORDS) > 30_000);

    assertStates(fast.json("--check"), "flowing", "flowing");
  }

  private void aTaskThatCanWriteNothingIsNotFlowing(
      CountedSink restarted, CountedSink neverStarted) {
    JsonNode status = restarted.awaitState("unclaimed");
    assertStates(status, "unclaimed", "unclaimed");
    assertThat(status.path("lag").asLong()).isZero();
    assertThat(failedCheck(restarted.status("--check", restarted.connect())))
        .contains("is held at start");

    neverStarted.awaitState("unclaimed", neverStarted.connect());
    assertThat(neverStarted.status().failure(ExitCode.ERROR))
        .contains("has a consumer group", "no journal");
    assertThat(new Cli(broker.bootstrapServers()).run("status", neverStarted.connect()).ok().out())
        .containsPattern(neverStarted.name() + " +held at start +0 ");
  }

  private void theRightToDescribeTheSourceIsEnough(CountedSink transactional, CountedSink paused) {
    String fleet = oncall.run("status", "--command-config", oncallConfig).ok().out();
    assertThat(fleet)
        .hasLineCount(3)
        .containsPattern(transactional.name() + " +idle +0 +0 +0 +- +0 ")
        .containsPattern(paused.name() + " +paused or stalled +0 +0 +0 +- +2 ");

    // Connect also lists the connectors that this principal may not look at.
    assertThat(oncall.run("status", "--command-config", oncallConfig, paused.connect()).ok().out())
        .containsPattern(paused.name() + " +paused +0 ")
        .containsPattern(box.name("fast") + " +in an unknown state ");
  }

  private void startCluster(Sandbox sandbox) {
    box = sandbox;
    broker =
        box.own(
            LocalBroker.builder()
                .listener("SASL_PLAINTEXT", port)
                .set("sasl.enabled.mechanisms", "PLAIN")
                .set(
                    "listener.name.sasl_plaintext.plain.sasl.jaas.config",
                    MODULE + "user_oncall=\"right\" user_task=\"right\";")
                .set(
                    "authorizer.class.name",
                    "org.apache.kafka.metadata.authorizer.StandardAuthorizer")
                .set("super.users", "User:ANONYMOUS;User:task")
                .start());
    worker =
        box.own(
            Worker.on(broker)
                .defaultCommitInterval()
                .set("config.providers", "file")
                .set("config.providers.file.class", FileConfigProvider.class.getName())
                .start());
    Folders.write(oncallConfig, login("oncall", "right"));
    Folders.write(taskConfig, login("task", "right"));
  }

  private Map<String, String> login(String user, String password) {
    return Map.of(
        "bootstrap.servers",
        oncall.bootstrapServers(),
        "security.protocol",
        "SASL_PLAINTEXT",
        "sasl.mechanism",
        "PLAIN",
        "sasl.jaas.config",
        MODULE + "username=\"%s\" password=\"%s\";".formatted(user, password));
  }

  private Map<String, String> withPasswordFromFile(CountedSink sink) {
    Map<String, String> config = sink.wrapped();
    login("task", "").forEach((key, value) -> config.put("sidetrack.kafka." + key, value));
    config.put("sidetrack.kafka.sasl.jaas.config", "${file:" + taskConfig + ":sasl.jaas.config}");
    return config;
  }

  /** Grants the ACLs that the manual lists to look at cases. */
  private CountedSink deployForOncall(String suffix) {
    CountedSink sink =
        new CountedSink(box, worker, suffix, 1)
            .with("consumer.override.isolation.level", "read_committed")
            .deploy();
    List<AclBinding> acls =
        List.of(
            allow(AclOperation.READ, ResourceType.TOPIC, sink.name() + "-", PatternType.PREFIXED),
            allow(AclOperation.DESCRIBE, ResourceType.TOPIC, sink.topic, PatternType.LITERAL),
            allow(
                AclOperation.DESCRIBE,
                ResourceType.GROUP,
                sink.sink().group(),
                PatternType.LITERAL));
    Unchecked.get(broker.kafka().admin().createAcls(acls).all()::get);
    return sink;
  }

  private static AclBinding allow(
      AclOperation operation, ResourceType type, String name, PatternType pattern) {
    return new AclBinding(
        new ResourcePattern(type, name, pattern),
        new AccessControlEntry("User:oncall", "*", operation, AclPermissionType.ALLOW));
  }
}
