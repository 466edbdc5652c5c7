package io.sidetrack.connect.rig;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.CreateCollectionOptions;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.ValidationOptions;
import java.util.List;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.bson.Document;

/** An order of 265 bytes. A bad one has a negative amount, which both databases refuse. */
public record Order(long id, String customer, long amount) {
  public static final int BYTES = 265;

  private static final String ENVELOPE =
      """
      {"schema":{"type":"struct","fields":[{"field":"id","type":"int64"},\
      {"field":"customer","type":"string"},{"field":"amount","type":"int64"},\
      {"field":"note","type":"string"}]},"payload":\
      """;

  public static Order good(long id) {
    return new Order(id, "c-" + id % 1000, 100 + id % 9900);
  }

  public static Order bad(long id) {
    return good(id).withAmount(-good(id).amount);
  }

  /**
   * Returns orders 1 to {@code count}, with exactly {@code bad} bad orders spread evenly among
   * them.
   */
  public static List<Order> series(int count, int bad) {
    long gap = count / Math.max(bad, 1);
    return LongStream.range(0, count)
        .mapToObj(i -> i % gap == gap / 3 && i / gap < bad ? bad(i + 1) : good(i + 1))
        .toList();
  }

  public static List<ProducerRecord<byte[], byte[]>> records(String topic, List<Order> orders) {
    return orders.stream().map(order -> order.record(topic)).toList();
  }

  /** Creates a table for orders. A bad order breaks its check constraint, with SQLState 23514. */
  public static void createTable(Database database, String table) {
    database.execute(
        """
        CREATE TABLE %s (
          id bigint PRIMARY KEY, customer text NOT NULL,
          amount bigint NOT NULL CHECK (amount >= 0), note text)"""
            .formatted(table));
  }

  /**
   * Like {@link #createTable}, but a bad order is refused only when its transaction commits.
   * Debezium's task stays broken after such a failure, and so must be replaced.
   */
  public static void createTableThatRefusesAtCommit(Database database, String table) {
    database.execute(
        """
        CREATE TABLE %1$s (
          id bigint PRIMARY KEY, customer text NOT NULL, amount bigint NOT NULL, note text);
        CREATE FUNCTION %1$s_refuse() RETURNS trigger LANGUAGE plpgsql AS
          'BEGIN RAISE check_violation; END';
        CREATE CONSTRAINT TRIGGER positive AFTER INSERT OR UPDATE ON %1$s INITIALLY DEFERRED
          FOR EACH ROW WHEN (NEW.amount < 0) EXECUTE FUNCTION %1$s_refuse()"""
            .formatted(table));
  }

  /** Creates a collection for orders. A bad order breaks its validator, with code 121. */
  public static MongoCollection<Document> createCollection(MongoDatabase database, String name) {
    ValidationOptions rule = new ValidationOptions().validator(Filters.gte("amount", 0));
    database.createCollection(name, new CreateCollectionOptions().validationOptions(rule));
    return database.getCollection(name);
  }

  public static boolean holdsBadOrder(ConsumerRecord<byte[], byte[]> record) {
    return KafkaTestClient.text(record.value()).contains("\"amount\":-");
  }

  public Order withAmount(long newAmount) {
    return new Order(id, customer, newAmount);
  }

  public boolean isBad() {
    return amount < 0;
  }

  /** The order in JsonConverter's envelope, keyed by its id as text. */
  public ProducerRecord<byte[], byte[]> record(String topic) {
    return KafkaTestClient.record(topic, Long.toString(id), json());
  }

  /** The order in JsonConverter's envelope. */
  public String json() {
    return ENVELOPE + plainJson() + "}";
  }

  /**
   * Like {@link #json}, with an extra field {@code coupon}, for which {@link #createTable} makes no
   * column.
   */
  public String jsonWithCoupon(String coupon) {
    return json()
        .replace("\"fields\":[", "\"fields\":[{\"field\":\"coupon\",\"type\":\"string\"},")
        .replace("\"payload\":{", "\"payload\":{\"coupon\":\"" + coupon + "\",");
  }

  /** The good orders {@code first} to {@code last}. */
  public static List<ProducerRecord<byte[], byte[]>> goodRecords(
      String topic, long first, long last) {
    return range(topic, first, last, id -> good(id).json());
  }

  /** Orders {@code first} to {@code last}, each as {@code json} writes it. */
  public static List<ProducerRecord<byte[], byte[]>> range(
      String topic, long first, long last, LongFunction<String> json) {
    return LongStream.rangeClosed(first, last)
        .mapToObj(id -> KafkaTestClient.record(topic, Long.toString(id), json.apply(id)))
        .toList();
  }

  /** The order with no envelope. Its note pads {@link #json} to {@link #BYTES}. */
  public String plainJson() {
    String start =
        "{\"id\":"
            + id
            + ",\"customer\":\""
            + customer
            + "\",\"amount\":"
            + amount
            + ",\"note\":\"";
    int padding = BYTES - ENVELOPE.length() - start.length() - "\"}}".length();
    return start + "x".repeat(Math.max(padding, 0)) + "\"}";
  }

  /** The id as a Struct in JsonConverter's envelope. */
  public String structKey() {
    return """
        {"schema":{"type":"struct","fields":[{"field":"id","type":"int64"}]},"payload":{"id":%d}}"""
        .formatted(id);
  }
}
