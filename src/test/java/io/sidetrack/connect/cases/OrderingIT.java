package io.sidetrack.connect.cases;

import static io.sidetrack.connect.letter.journal.OpenCase.State.DEAD;
import static io.sidetrack.connect.letter.journal.OpenCase.State.RETRYING;
import static io.sidetrack.connect.letter.journal.OpenCase.State.WAITING;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.Worker;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Tests each ordering with Debezium's sink. The scenarios run in parallel on one worker, which is
 * killed twice: while cases are open, and after each scenario's first record has been delivered or
 * has become a dead letter.
 */
@OnRig
class OrderingIT {
  private Sandbox box;
  private Worker worker;

  @Test
  void everyOrderingHoldsAcrossKills(Sandbox sandbox) {
    box = sandbox;
    worker = box.own(Worker.on(box.broker()).standalone().start());
    List<Scenario> scenarios =
        List.of(new TransientFailure(), new Overtaken(), new Strict(), new Latest());

    scenarios.forEach(Scenario::beforeFirstKill);
    crash(scenarios);
    scenarios.forEach(Scenario::betweenKills);
    crash(scenarios);
    scenarios.forEach(Scenario::afterSecondKill);
  }

  private void crash(List<Scenario> scenarios) {
    worker.process().kill();
    worker.start();
    scenarios.forEach(Scenario::deploy);
  }

  /** A create that fails for a while holds back its own key alone. */
  private final class TransientFailure extends Scenario {
    TransientFailure() {
      super("passing", "key");
    }

    @Override
    void beforeFirstKill() {
      send(put(1, "create"), put(1, "update"), delete(1), put(2, "other"));
      cases.await(RETRYING, WAITING, WAITING);
      assertThat(history(2)).containsExactly("other");
    }

    @Override
    void betweenKills() {
      send(put(3, "other"));
      assertThat(history(3)).containsExactly("other");
      assertThat(history(1)).isEmpty();
      refusals.acceptAll();
      cases.awaitNone();
    }

    @Override
    void afterSecondKill() {
      send(put(4, "other"));
      assertThat(history(1)).containsExactly("create", "update", "deleted");
      assertThat(sink.deadLetters()).isEmpty();
    }
  }

  /**
   * Under {@code key}, a create that becomes a dead letter lets later records pass, and is then
   * overtaken.
   */
  private final class Overtaken extends Scenario {
    Overtaken() {
      super("overtaken", "key");
    }

    @Override
    void beforeFirstKill() {
      send(put(1, "create"), put(1, "update"), delete(1));
      cases.await(RETRYING, WAITING, WAITING);
    }

    @Override
    void betweenKills() {
      refusals.refuse("create", RowRefusalTrigger.PERMANENT);
      cases.await(DEAD);
    }

    @Override
    void afterSecondKill() {
      OpenCase dead = cases.await(DEAD).get(0);
      assertThat(dead.overtaken()).isTrue();
      refusals.acceptAll();
      cases.replay(dead, false);
      assertThat(sink.awaitEvent(Event.Type.REFUSED).detail()).contains("--allow-stale");
      assertThat(history(1)).containsExactly("update", "deleted");
    }
  }

  /** Under {@code strict}, the rest wait until the dead create is replayed. */
  private final class Strict extends Scenario {
    Strict() {
      super("strict", "strict");
    }

    @Override
    void beforeFirstKill() {
      send(put(1, "create"), put(1, "update"));
      cases.await(RETRYING, WAITING);
    }

    @Override
    void betweenKills() {
      refusals.refuse("create", RowRefusalTrigger.PERMANENT);
      cases.await(DEAD, WAITING);
    }

    @Override
    void afterSecondKill() {
      send(delete(1), put(2, "other"));
      OpenCase dead = cases.await(DEAD, WAITING, WAITING).get(0);
      assertThat(history(1)).isEmpty();
      assertThat(history(2)).containsExactly("other");
      refusals.acceptAll();
      cases.replay(dead, false);
      cases.awaitNone();
      assertThat(history(1)).containsExactly("create", "update", "deleted");
    }
  }

  /** Under {@code latest}, a late retry neither overwrites a row nor revives one. */
  private final class Latest extends Scenario {
    Latest() {
      super("latest", "latest");
    }

    @Override
    void beforeFirstKill() {
      send(put(1, "create"), put(2, "create"));
      cases.await(RETRYING, RETRYING);
    }

    @Override
    void betweenKills() {
      send(put(1, "update"), delete(2));
      assertThat(history(1)).containsExactly("update");
      cases.await(RETRYING, WAITING);
    }

    @Override
    void afterSecondKill() {
      refusals.acceptAll();
      cases.awaitNone();
      assertThat(history(1)).containsExactly("update");
      assertThat(history(2)).containsExactly("create", "deleted");
      assertThat(sink.events(Event.Type.CLOSED))
          .filteredOn(event -> event.id().offset() == 0)
          .map(Event::outcome)
          .containsOnly(Event.Outcome.SUPERSEDED);
    }
  }

  /** A topic, a table that refuses every create at first, and a connector between them. */
  private abstract class Scenario {
    final RowRefusalTrigger refusals;
    final CaseInspector cases;
    DeployedConnector sink;
    private final String name;
    private final String topic;
    private final Map<String, String> config;

    Scenario(String name, String ordering) {
      this.name = name;
      topic = box.topic(name + "_orders", 1);
      Order.createTable(box.database(), topic);
      box.database()
          .execute(
              """
          CREATE TABLE %1$s_history (n serial, id bigint, change text);
          CREATE FUNCTION %1$s_note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            INSERT INTO %1$s_history (id, change)
              VALUES (coalesce(NEW.id, OLD.id), coalesce(NEW.customer, 'deleted'));
            RETURN NULL;
          END $$;
          CREATE TRIGGER note AFTER INSERT OR UPDATE OR DELETE ON %1$s
            FOR EACH ROW EXECUTE FUNCTION %1$s_note()"""
                  .formatted(topic));
      refusals = new RowRefusalTrigger(box.database(), topic, "customer");
      refusals.refuse("create", RowRefusalTrigger.RETRIABLE);
      config = box.wrap(ConnectorConfigs.debeziumWithDeletes(box.database(), topic));
      config.put("sidetrack.ordering", ordering);
      config.put("sidetrack.retry.delays", "3s*1000");
      // The restarted task takes its old place in the group, with no wait for a session to end.
      config.put("consumer.override.group.instance.id", name);
      deploy();
      cases = new CaseInspector(sink);
    }

    abstract void beforeFirstKill();

    abstract void betweenKills();

    abstract void afterSecondKill();

    /** A standalone worker forgets its connectors when it dies. */
    final void deploy() {
      sink = box.deploy(worker, name, config);
    }

    Order put(long id, String change) {
      return new Order(id, change, 1);
    }

    Order delete(long id) {
      return new Order(id, null, 0);
    }

    /** Sends the changes, and returns once each is delivered or set aside. */
    void send(Order... changes) {
      box.kafka()
          .send(
              Stream.of(changes)
                  .map(
                      order ->
                          KafkaTestClient.record(
                              topic,
                              order.structKey(),
                              order.customer() == null ? null : order.json()))
                  .toList());
      sink.awaitNoLag(topic);
    }

    /** Every change to a row, in order. */
    List<String> history(long id) {
      return box.database()
          .column("SELECT change FROM %s_history WHERE id = %d ORDER BY n".formatted(topic, id));
    }
  }
}
