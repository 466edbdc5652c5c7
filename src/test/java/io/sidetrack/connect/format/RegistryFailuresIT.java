package io.sidetrack.connect.format;

import static io.sidetrack.connect.format.WithRegistry.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.FallbackConverter;
import io.sidetrack.connect.format.RegistryDouble.Reply;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.DeadLetterChecks;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.RegistryApi;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.testplugins.ConfluentLikeConverter;
import io.sidetrack.connect.transforms.Validate;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

/** Faults in front of the schema registry, and schemas in a context, on a real worker. */
@OnRig
class RegistryFailuresIT {
  private static final String ORDER =
      json("{'type':'record','name':'Order','fields':[{'name':'id','type':'long'}]}");
  private static final int UNKNOWN_ID = 999;
  private static final Reply TOKEN = new Reply(200, json("{'access_token':'t'}"));

  /** A topic with its table, its registry and the config of its sink. */
  private static final class Orders {
    final Sandbox box;
    final String topic;
    final RegistryDouble registry;
    final Map<String, String> config;

    Orders(Sandbox box, Class<?> converter) {
      this.box = box;
      topic = box.topic("orders", 1);
      registry = box.own(RegistryDouble.launch());
      box.database().execute("CREATE TABLE " + topic + " (id bigint PRIMARY KEY, eu bigint)");
      config = ConnectorConfigs.debezium(box.database(), topic);
      config.put("value.converter", converter.getName());
      config.put("value.converter.schema.registry.url", registry.url());
      config.put("sidetrack.hold.backoff.max", "1s");
    }

    void send(int schemaId, byte... datum) {
      byte[] key = KafkaTestClient.bytes("key " + datum[0]);
      box.kafka().send(new ProducerRecord<>(topic, key, AvroBytes.frame(schemaId, datum)));
    }

    void useOAuth(String prefix) {
      config.put(prefix + "schema.registry.url", registry.url());
      config.put(prefix + "bearer.auth.credentials.source", "OAUTHBEARER");
      config.put(prefix + "bearer.auth.issuer.endpoint.url", registry.url() + "/token");
      config.put(prefix + "bearer.auth.client.id", "id");
      config.put(prefix + "bearer.auth.client.secret", "hunter2");
      config.put(prefix + "max.retries", "0");
    }

    /** Lets the format bytes take what the first refuses, and dead-letters whatever it takes. */
    void fallBackToBytes(String firstFormat) {
      config.put("value.converter.formats", firstFormat + ",bytes");
      config.put("transforms", "check");
      config.put("transforms.check.type", Validate.Value.class.getName());
      config.put("transforms.check.rules", "decoded: has(value.id)");
    }

    List<String> ids() {
      return box.database().column("SELECT id FROM " + topic + " ORDER BY id");
    }
  }

  @Test
  void sidetracksOwnClientHolds(Sandbox box) {
    Orders orders = new Orders(box, FallbackConverter.class);
    orders.useOAuth("value.converter.");
    orders.fallBackToBytes("avro");
    assertHoldsAndThenBlamesOnlyTheUnknownId(orders);
  }

  @Test
  void confluentsConverterHolds(Sandbox box) {
    Orders orders = new Orders(box, ConfluentLikeConverter.class);
    orders.useOAuth("value.converter.");
    assertHoldsAndThenBlamesOnlyTheUnknownId(orders);
  }

  @Test
  void confluentsConverterUnderAnAliasHolds(Sandbox box) {
    Orders orders = new Orders(box, FallbackConverter.class);
    orders.config.put("value.converter.formats.other.type", ConfluentLikeConverter.class.getName());
    orders.useOAuth("value.converter.formats.other.");
    orders.fallBackToBytes("other");
    assertHoldsAndThenBlamesOnlyTheUnknownId(orders);
  }

  private static void assertHoldsAndThenBlamesOnlyTheUnknownId(Orders orders) {
    Sandbox box = orders.box;
    int id = orders.registry.register(orders.topic + "-value", ORDER);
    orders.send(id, (byte) 2);
    orders.send(UNKNOWN_ID, (byte) 4);
    orders.send(id, (byte) 6);
    orders.registry.intercept(request -> new Reply(401, json("{'error':'invalid_client'}")));
    DeployedConnector sink = box.deploy(box.wrap(orders.config));
    box.mostlyWaitFromHere();
    sink.awaitEvent(Event.Type.HOLD_BEGAN);
    sink.await().until(() -> orders.registry.requests().size() >= 3);

    AtomicInteger refused = new AtomicInteger();
    orders.registry.intercept(
        request -> {
          if (request.path().equals("/token")) {
            return TOKEN;
          }
          refused.incrementAndGet();
          return new Reply(404, "<html>Not Found</html>");
        });
    sink.await().until(() -> refused.get() >= 8);
    assertThat(sink.lag(orders.topic)).isEqualTo(3);
    assertThat(box.kafka().count(sink.dlq())).isZero();
    assertThat(box.kafka().count(sink.name() + "-retry-1")).isZero();

    orders.registry.intercept(request -> request.path().equals("/token") ? TOKEN : null);
    sink.await().until(orders::ids, List.of("1", "3")::equals);
    assertThat(sink.awaitDeadLetters(1))
        .map(DeadLetterChecks::origin)
        .containsExactly(orders.topic + "-0@1");
    assertThat(sink.log()).doesNotContain("hunter2");
  }

  @Test
  void a403ForAnIdThatDoesNotExistStopsNoOtherRecord(Sandbox box) {
    Orders orders = new Orders(box, FallbackConverter.class);
    // Redpanda's registry answers so when it has ACLs.
    orders.registry.intercept(
        request ->
            request.path().endsWith("/" + UNKNOWN_ID)
                ? new Reply(403, json("{'error_code':403,'message':'Forbidden'}"))
                : null);
    orders.send(UNKNOWN_ID, (byte) 2);
    orders.send(orders.registry.register(orders.topic + "-value", ORDER), (byte) 4);

    DeployedConnector sink = box.deploy(box.wrap(orders.config));
    box.mostlyWaitFromHere();

    sink.awaitNoLag(orders.topic);
    assertThat(orders.ids()).containsExactly("2");
    assertThat(box.kafka().read(sink.name() + "-retry-1"))
        .map(DeadLetterChecks::code)
        .containsExactly("403");
  }

  @Test
  void aSchemasReferencesResolveInItsContext(Sandbox box) {
    Orders orders = new Orders(box, FallbackConverter.class);
    RegistryApi api = new RegistryApi(orders.registry.url());
    api.register(":.eu:order", "AVRO", ORDER.replace("}]", json("},{'name':'eu','type':'long'}]")));
    api.register("order", "AVRO", ORDER);
    int id =
        api.register(
            ":.eu:" + orders.topic + "-value",
            "AVRO",
            json("['null','Order']"),
            new RegistryApi.Reference("Order", "order", 1));
    orders.send(id, (byte) 2, (byte) 2, (byte) 14);

    box.deploy(box.wrap(orders.config)).awaitNoLag(orders.topic);

    assertThat(box.database().rows("SELECT id, eu FROM " + orders.topic))
        .containsExactly(List.of("1", "7"));
  }
}
