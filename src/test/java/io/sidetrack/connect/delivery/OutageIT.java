package io.sidetrack.connect.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.Hold;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.JournalSerde;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.Database;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.Mongo;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Postgres;
import io.sidetrack.connect.rig.Sandbox;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.bson.Document;
import org.junit.jupiter.api.Test;

/** The database breaks under a running sink and is mended. Nobody restarts anything. */
@OnRig
class OutageIT {
  private static final List<Order> ORDERS = Order.series(1000, 0);
  private static final List<Order> BEFORE = ORDERS.subList(0, 100);
  private static final List<Order> DURING = ORDERS.subList(100, ORDERS.size());

  @Test
  void aStoppedDatabaseIsWaitedOut(Sandbox box) {
    Postgres postgres = box.own(Postgres.launch());
    waitOut(box, postgres.createDatabase("shop"), "08001", postgres::stop, postgres::start);
  }

  @Test
  void aReadOnlyDatabaseIsWaitedOut(Sandbox box) {
    Database database = box.database();
    waitOut(
        box,
        database,
        "25006",
        () -> database.setReadOnly(true),
        () -> database.setReadOnly(false));
  }

  @Test
  void aRefusedPasswordIsWaitedOut(Sandbox box) {
    Database database = box.database();
    waitOut(
        box,
        database,
        "28P01",
        () -> database.changePassword("rotated"),
        () -> database.changePassword(database.password()));
  }

  @Test
  void aStoppedMongoIsWaitedOut(Sandbox box) {
    Mongo mongo = box.own(Mongo.launch());
    String topic = box.topic("orders", 3);
    MongoCollection<Document> orders = Order.createCollection(mongo.database("shop"), topic);
    Map<String, String> plain = ConnectorConfigs.mongo(mongo, "shop", topic);
    plain.put("connection.uri", mongo.uri() + "/?serverSelectionTimeoutMS=3000");
    DeployedConnector sink = flowing(box, plain, topic);

    mongo.stop();
    box.kafka().send(Order.records(topic, DURING));
    sink.awaitEvent(Event.Type.HOLD_BEGAN);
    assertThat(sink.lag(topic)).isEqualTo(DURING.size());
    mongo.start();

    assertRecovers(box, sink, topic);
    assertThat(orders.countDocuments()).isEqualTo(ORDERS.size());
  }

  @Test
  void aMissingTableHoldsOnlyItsTopic(Sandbox box) {
    holdOneTopic(box, "ALTER TABLE %s RENAME TO away", "ALTER TABLE away RENAME TO %s");
  }

  @Test
  void aMissingColumnHoldsOnlyItsTopic(Sandbox box) {
    holdOneTopic(box, "ALTER TABLE %s RENAME note TO away", "ALTER TABLE %s RENAME away TO note");
  }

  /** The first failure is the dropped connection, so this waits until the lasting one is met. */
  private static void waitOut(
      Sandbox box, Database database, String code, Runnable harm, Runnable mend) {
    String topic = box.topic("orders", 3);
    Order.createTable(database, topic);
    DeployedConnector sink = flowing(box, ConnectorConfigs.debezium(database, topic), topic);

    harm.run();
    box.kafka().send(Order.records(topic, DURING));
    sink.awaitEvent(Event.Type.HOLD_BEGAN);
    sink.await().until(() -> holdCodes(box, sink), codes -> codes.contains(code));
    assertThat(sink.lag(topic)).isEqualTo(DURING.size());
    mend.run();

    assertRecovers(box, sink, topic);
    assertThat(database.count(topic)).isEqualTo(ORDERS.size());
    assertThat(sink.log()).contains("Holding the connector").doesNotContain(database.password());
  }

  private static List<String> holdCodes(Sandbox box, DeployedConnector sink) {
    return box.kafka().read(sink.name() + "-journal").stream()
        .map(record -> JournalSerde.read(RecordBytes.of(record), source -> true))
        .map(entry -> entry instanceof JournalEntry.HoldEntry holding ? holding.hold() : null)
        .filter(Objects::nonNull)
        .map(Hold::code)
        .toList();
  }

  private static void holdOneTopic(Sandbox box, String harm, String mend) {
    Database database = box.database();
    String broken = box.topic("broken", 2);
    String healthy = box.topic("healthy", 2);
    Order.createTable(database, broken);
    Order.createTable(database, healthy);
    DeployedConnector sink =
        flowing(box, ConnectorConfigs.debezium(database, broken, healthy), broken);

    database.execute(harm.formatted(broken));
    box.kafka().send(Order.records(broken, DURING));
    assertThat(sink.awaitEvent(Event.Type.HOLD_BEGAN).topic()).isEqualTo(broken);
    box.kafka().send(Order.records(healthy, ORDERS));
    sink.awaitNoLag(healthy);
    assertThat(database.count(healthy)).isEqualTo(ORDERS.size());
    assertThat(sink.lag(broken)).isEqualTo(DURING.size());
    database.execute(mend.formatted(broken));

    assertRecovers(box, sink, broken);
    assertThat(database.count(broken)).isEqualTo(ORDERS.size());
  }

  private static DeployedConnector flowing(Sandbox box, Map<String, String> plain, String topic) {
    box.kafka().send(Order.records(topic, BEFORE));
    DeployedConnector sink = box.deploy(box.wrap(plain));
    sink.awaitNoLag(topic);
    return sink;
  }

  private static void assertRecovers(Sandbox box, DeployedConnector sink, String topic) {
    sink.awaitNoLag(topic);
    sink.awaitEvent(Event.Type.HOLD_ENDED);
    assertThat(sink.deadLetters()).isEmpty();
    assertThat(box.kafka().count(sink.name() + "-retry-1")).isZero();
    assertThat(sink.taskStates()).containsExactly("RUNNING");
  }
}
