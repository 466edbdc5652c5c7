package io.sidetrack.connect.cases;

import static io.sidetrack.connect.letter.journal.OpenCase.State.DEAD;
import static io.sidetrack.connect.letter.journal.OpenCase.State.RETRYING;
import static io.sidetrack.connect.letter.journal.OpenCase.State.WAITING;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.rig.DeadLetterChecks;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.Unchecked;
import io.sidetrack.connect.rig.Wait;
import io.sidetrack.connect.store.layout.TopicLayout;
import io.sidetrack.connect.store.tools.ClusterClient;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What operators do to a connector while one case retries, one waits behind it and one is dead. */
@OnRig
class LifecycleIT {
  private Sandbox box;
  private WitnessSinkFixture witness;
  private String topic;
  private Map<String, String> config;
  private DeployedConnector sink;
  private CaseInspector cases;
  private OpenCase dead;

  @BeforeEach
  void openCases(Sandbox sandbox) {
    box = sandbox;
    topic = box.topic("orders", 1);
    witness = new WitnessSinkFixture(box);
    witness.refusals.refuse("a create", RowRefusalTrigger.RETRIABLE);
    witness.refusals.refuse("b bad", RowRefusalTrigger.PERMANENT);
    witness.send(topic, "a create", "a update", "b bad", "c good");
    config = witness.config("100ms,1s*1000", topic);
    sink = box.deploy(config);
    cases = new CaseInspector(sink);
    sink.awaitNoLag(topic);
    dead = cases.await(RETRYING, WAITING, DEAD).get(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"alter", "reset"})
  void aRewindRepeatsWhatLandedAndLeavesTheCasesAsTheyWere(String how) {
    stop();
    if (how.equals("alter")) {
      alterOffset(1);
    } else {
      sink.call("DELETE", "/offsets", null);
    }
    sink.resume();

    sink.awaitNoLag(topic);
    assertThat(witness.landed()).containsExactly("c good", "c good");
    assertThat(cases.await(RETRYING, WAITING, DEAD).get(2)).isEqualTo(dead);
    witness.refusals.acceptAll();
    cases.await(DEAD);
    assertThat(witness.landed()).containsExactly("c good", "c good", "a create", "a update");
    assertThat(sink.deadLetters()).hasSize(1);
    assertThat(sink.call("GET", "/offsets", null).at("/offsets/0/offset/kafka_offset").asLong())
        .isEqualTo(4);
  }

  @Test
  void aSkipAheadSendsEveryCaseToTheDlqAsOvertaken() {
    stop();
    witness.refusals.acceptAll();
    witness.send(topic, "a skipped", "a next");
    alterOffset(5);
    sink.resume();

    sink.awaitNoLag(topic);
    List<OpenCase> open = cases.await(DEAD, DEAD, DEAD);
    assertThat(open).allMatch(OpenCase::overtaken);
    DeadLetterChecks.assertAreCopies(sink.deadLetters(), box.kafka().read(topic).subList(0, 3));
    assertThat(witness.landed()).containsExactly("c good", "a next");

    cases.replay(open.get(1), true);
    witness.awaitLanded(sink, "a update");
  }

  @Test
  void casesAndRequestsOutliveTheConnector() {
    sink.delete();
    awaitEmptyGroup();
    witness.refusals.acceptAll();
    witness.send(topic, "a delete");
    cases.replay(dead, false);

    box.deploy(config);

    sink.awaitNoLag(topic);
    cases.awaitNone();
    assertThat(witness.landed())
        .hasSize(5)
        .contains("b bad")
        .containsSubsequence("a create", "a update", "a delete");
  }

  @ParameterizedTest(name = "while running: {0}")
  @ValueSource(booleans = {false, true})
  void theCasesOfARecreatedSourceAreArchivedInTheDlq(boolean running) {
    var old = box.kafka().read(topic).subList(0, 3);
    if (!running) {
      stop();
    }
    Unchecked.get(box.kafka().admin().deleteTopics(List.of(topic)).all()::get);
    Wait.patiently().until(() -> !box.kafka().exists(topic));
    box.topic("orders", 1);
    try (KafkaTestClient fresh = new KafkaTestClient(box.broker().clientSettings())) {
      fresh.send(WitnessSinkFixture.records(topic, "a anew", "b anew"));
    }
    sink.resume();

    witness.awaitLanded(sink, "a anew", "b anew");
    cases.awaitNone();
    sink.awaitNoLag(topic);
    assertThat(witness.landed()).containsExactly("c good", "a anew", "b anew");
    DeadLetterChecks.assertAreCopies(sink.deadLetters(), old);
    assertThat(sink.events(Event.Type.CLOSED))
        .map(Event::outcome)
        .hasSize(3)
        .containsOnly(Event.Outcome.ARCHIVED);
  }

  @Test
  void aRetryTopicThatTheConfigNoLongerNamesIsDrained() {
    String second = TopicLayout.of(sink.name(), 2).retryTopic(2);
    sink.await().until(() -> cases.open().get(topic + "-0@0").at().topic().equals(second));
    stop();
    witness.refusals.acceptAll();

    config.put("sidetrack.retry.delays", "");
    sink.configure(config);
    sink.resume();

    cases.await(DEAD);
    assertThat(witness.landed()).containsExactly("c good", "a create", "a update");
  }

  /** The status says STOPPED a moment before the task has left its group. */
  private void stop() {
    sink.stop();
    awaitEmptyGroup();
  }

  private void alterOffset(long offset) {
    sink.call("PATCH", "/offsets", DeployedConnector.offsets(topic, 0, offset));
  }

  private void awaitEmptyGroup() {
    ClusterClient cluster = box.own(ClusterClient.connect(box.broker().clientSettings(), "test"));
    Wait.patiently().until(() -> !cluster.groupHasMembers(sink.group()));
  }
}
