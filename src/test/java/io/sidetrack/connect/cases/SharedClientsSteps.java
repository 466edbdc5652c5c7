package io.sidetrack.connect.cases;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.Wait;
import io.sidetrack.connect.rig.Worker;
import io.sidetrack.connect.workers.WorkerJmx;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;

/**
 * Two connectors with the same login share their Kafka clients, and one loses its rights. The steps
 * run on the servers of {@link SecurityIT}, whose worker must have no other connector left.
 */
record SharedClientsSteps(
    SecuredCluster cluster, Worker worker, WorkerJmx jmx, WitnessSinkFixture witness) {
  private static final String PREFIX = "fleet-";
  private static final String TOPIC = PREFIX + "payments";
  private static final int TASKS_EACH = 4;

  void run() throws Exception {
    cluster.grant(acl(ResourceType.TOPIC, PREFIX, AclPermissionType.ALLOW));
    cluster.grant(acl(ResourceType.GROUP, "connect-" + PREFIX, AclPermissionType.ALLOW));
    cluster.broker.kafka().createTopic(TOPIC, TASKS_EACH, Map.of());
    witness.refusals.refuse("bad", RowRefusalTrigger.PERMANENT);
    DeployedConnector denied = deploy("denied");
    DeployedConnector allowed = deploy("allowed");
    sendABadRecordToEachPartition();
    denied.awaitNoLag(TOPIC);
    allowed.awaitNoLag(TOPIC);
    awaitSharing();

    AclBinding denial = acl(ResourceType.TOPIC, denied.name() + "-", AclPermissionType.DENY);
    cluster.grant(denial);
    sendABadRecordToEachPartition();
    denied.await().until(() -> denied.log().contains("the client lacks"));
    allowed.awaitNoLag(TOPIC);
    allowed.awaitDeadLetters(2 * TASKS_EACH);
    assertThat(denied.lag(TOPIC)).isEqualTo(TASKS_EACH);
    assertThat(allowed.log()).doesNotContain("the client lacks");

    cluster.revoke(denial);
    denied.awaitNoLag(TOPIC);
    denied.delete();
    allowed.delete();
    Wait.patiently().until(() -> ours(jmx.kafkaClients()), List::isEmpty);
    Wait.patiently().until(() -> ours(jmx.threads()), List::isEmpty);
    assertThat(worker.process().log().indexOf(SecuredCluster.PASSWORD)).isNegative();
  }

  private void awaitSharing() {
    Wait.patiently()
        .untilAsserted(
            () ->
                assertThat(ours(jmx.kafkaClients()))
                    .hasSizeLessThanOrEqualTo(2 * TASKS_EACH)
                    .allMatch(id -> id.startsWith("sidetrack-shared-"))
                    .anyMatch(id -> id.contains("tailer")));
  }

  private DeployedConnector deploy(String name) {
    Map<String, String> config = witness.config("1s", TOPIC);
    config.putAll(cluster.settings("sidetrack.kafka."));
    config.put("tasks.max", Integer.toString(TASKS_EACH));
    config.put("sidetrack.hold.backoff.max", "1s");
    return worker.deploy(PREFIX + name, config).awaitRunning();
  }

  private void sendABadRecordToEachPartition() {
    byte[] bad = KafkaTestClient.bytes("bad");
    cluster
        .broker
        .kafka()
        .send(
            IntStream.range(0, TASKS_EACH)
                .mapToObj(partition -> new ProducerRecord<>(TOPIC, partition, bad, bad))
                .toList());
  }

  private static List<String> ours(List<String> names) {
    return names.stream().filter(name -> name.contains("sidetrack-")).toList();
  }

  private static AclBinding acl(ResourceType type, String prefix, AclPermissionType permission) {
    return new AclBinding(
        new ResourcePattern(type, prefix, PatternType.PREFIXED),
        new AccessControlEntry("User:sidetrack", "*", AclOperation.ALL, permission));
  }
}
