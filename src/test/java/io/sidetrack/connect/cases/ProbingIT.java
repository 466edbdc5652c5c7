package io.sidetrack.connect.cases;

import static io.sidetrack.connect.letter.journal.OpenCase.State.DEAD;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.Database;
import io.sidetrack.connect.rig.DeadLetterChecks;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import java.time.Duration;
import java.util.Map;
import java.util.function.LongFunction;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Debezium's JDBC sink refuses some orders with errors that could also be an outage. */
@OnRig
class ProbingIT {
  private static final LongFunction<String> GOOD = id -> Order.good(id).json();
  private static final LongFunction<String> STRAY = id -> Order.good(id).jsonWithCoupon("SPRING");

  private Sandbox box;
  private Database database;
  private String topic;
  private DeployedConnector sink;

  @BeforeEach
  void createTopicAndTable(Sandbox box) {
    this.box = box;
    database = box.database();
    topic = box.topic("orders", 1);
    Order.createTable(database, topic);
  }

  private void send(long first, long last, LongFunction<String> json) {
    box.kafka().send(Order.range(topic, first, last, json));
  }

  private void deploy(Map<String, String> settings) {
    Map<String, String> config = ConnectorConfigs.debezium(database, topic);
    config.putAll(settings);
    sink = box.deploy(box.wrap(config));
  }

  private void awaitRows(long count) {
    sink.await().alias("rows").until(() -> database.count(topic), rows -> rows == count);
  }

  private void assertNothingLeftTheSource() {
    assertThat(sink.deadLetters()).isEmpty();
    assertThat(new CaseInspector(sink).retries(1)).isEmpty();
  }

  @Test
  void anOrderWithAStrayFieldBecomesOneExactDeadLetter() {
    send(1, 11, id -> (id == 6 ? STRAY : GOOD).apply(id));
    deploy(Map.of("sidetrack.retry.delays", "100ms,200ms"));

    awaitRows(10);
    new CaseInspector(sink).await(DEAD);
    DeadLetterChecks.assertAreCopies(sink.deadLetters(), box.kafka().read(topic).subList(5, 6));
    sink.awaitNoLag(topic);
  }

  @ParameterizedTest
  @ValueSource(strings = {"42501", "55P03", "57014"})
  void onlyTheOrderThatATriggerRefusesIsSetAside(String sqlState) {
    new RowRefusalTrigger(database, topic, "id::text").refuse("101", sqlState);
    send(1, 300, GOOD);
    deploy(Map.of());

    awaitRows(299);
    sink.awaitNoLag(topic);
    CaseInspector cases = new CaseInspector(sink);
    assertThat(cases.open()).containsOnlyKeys(topic + "-0@100");
    assertThat(cases.retries(1)).map(DeadLetterChecks::code).containsExactly(sqlState);
  }

  @Test
  void rulesWithMisspeltFieldsAreReportedAndStopNothing() {
    send(1, 11, id -> (id == 6 ? STRAY : GOOD).apply(id));
    deploy(
        Map.of(
            "sidetrack.rules", "code,amount",
            "sidetrack.rules.code.when", "error.cod == '42703'",
            "sidetrack.rules.code.verdict", "drop",
            "sidetrack.rules.amount.when", "value.amout > 0",
            "sidetrack.rules.amount.verdict", "drop"));

    awaitRows(10);
    sink.awaitNoLag(topic);
    assertThat(new CaseInspector(sink).open()).containsOnlyKeys(topic + "-0@5");
    assertThat(sink.log())
        .contains("sidetrack.rules.code cannot work as written", "Did you mean error.code?")
        .contains("sidetrack.rules.amount has no answer for " + topic + "-0@5", "no field 'amout'");
  }

  @Test
  void theOrdersBehindARunWithAStrayFieldLand() {
    send(1, 400, id -> (id > 100 && id <= 300 ? STRAY : GOOD).apply(id));
    deploy(Map.of());

    awaitRows(200);
    sink.awaitNoLag(topic);
    assertThat(new CaseInspector(sink).open()).hasSize(200);
    assertThat(sink.deadLetters()).isEmpty();
  }

  @Test
  void theOrdersBehindFiveThousandThatBreakACheckDoNotWaitForThem() {
    send(1, 5_100, id -> (id <= 5_000 ? Order.bad(id) : Order.good(id)).json());
    deploy(Map.of());

    awaitRows(100);
    assertThat(box.kafka().count(sink.dlq())).isBetween(100L, 500L);
  }

  @Test
  void whenEveryOrderLacksAColumnAllWaitForIt() {
    send(1, 300, STRAY);
    deploy(Map.of());
    sink.await()
        .until(
            () -> new CaseInspector(sink).probes(), probes -> probes.contains("each failed too"));
    assertThat(sink.awaitEvent(Event.Type.HOLD_BEGAN).id())
        .isEqualTo(new RecordAddress(topic, 0, 0));
    assertThat(sink.lag(topic)).isEqualTo(300);

    database.execute("ALTER TABLE " + topic + " ADD coupon text");
    awaitRows(300);
    assertNothingLeftTheSource();
  }

  @Test
  void aDatabaseThatFailsSixWritesInTenCausesNoDeadLetter() {
    send(1, 1, GOOD);
    deploy(Map.of());
    awaitRows(1);
    database.execute(
        """
        CREATE SEQUENCE failures;
        CREATE TABLE flaky AS SELECT clock_timestamp() + interval '45 s' AS until;
        CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$
          BEGIN
            IF clock_timestamp() < (SELECT until FROM flaky) AND random() < 0.6 THEN
              RAISE 'Failure %%', nextval('failures') USING ERRCODE = '40001';
            END IF;
            RETURN NEW;
          END $$;
        CREATE TRIGGER fail BEFORE INSERT ON %s FOR EACH ROW EXECUTE FUNCTION fail()"""
            .formatted(topic));
    send(2, 1_000, GOOD);

    sink.await().atMost(Duration.ofMinutes(4)).until(() -> database.count(topic) == 1_000);
    assertThat(database.number("SELECT last_value FROM failures")).isGreaterThan(5);
    assertThat(sink.deadLetters()).isEmpty();
  }

  @Test
  void aMissingPartitionOfTheTableIsAnOutageAndNotBadData() {
    database.execute(
        """
        DROP TABLE %1$s;
        CREATE TABLE %1$s (id bigint PRIMARY KEY, customer text, amount bigint, note text) PARTITION BY RANGE (id);
        CREATE TABLE january PARTITION OF %1$s FOR VALUES FROM (1) TO (11)"""
            .formatted(topic));
    send(1, 300, GOOD);
    deploy(Map.of());
    assertThat(sink.awaitEvent(Event.Type.HOLD_BEGAN).cause().code()).isEqualTo("23514");

    database.execute(
        "CREATE TABLE february PARTITION OF " + topic + " FOR VALUES FROM (11) TO (999)");
    awaitRows(300);
    assertNothingLeftTheSource();
  }

  @Test
  void aHeldFloodGoesOnOnceTheTableIsMended() {
    database.execute("ALTER TABLE " + topic + " ADD CONSTRAINT mistaken CHECK (id < 0)");
    send(1, 300, GOOD);
    deploy(Map.of("sidetrack.flood", "hold"));
    assertThat(sink.awaitEvent(Event.Type.HOLD_BEGAN).id())
        .isEqualTo(new RecordAddress(topic, 0, 100));

    database.execute("ALTER TABLE " + topic + " DROP CONSTRAINT mistaken");
    awaitRows(200);
    assertThat(sink.deadLetters()).hasSize(100);
  }
}
