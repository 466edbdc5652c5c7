package io.sidetrack.connect.transforms;

import static io.sidetrack.connect.rig.KafkaTestClient.bytes;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.Database;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.ExampleConfigs;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

@OnRig
class DescribeFailureIT {
  @Test
  void theExampleStoresLettersInPostgres(Sandbox box) {
    Database database = box.database();
    String orders = box.topic("orders", 1);
    Order.createTable(database, orders);
    box.kafka()
        .send(
            List.of(
                Order.bad(1).record(orders),
                KafkaTestClient.record(orders, "2", "nul\0byte"),
                new ProducerRecord<>(orders, new byte[] {0}, new byte[] {(byte) 0xC3, 0x28})));
    DeployedConnector wrapped = box.deploy(box.wrap(ConnectorConfigs.debezium(database, orders)));

    String stockDlq = box.topic("stock-dlq", 1);
    Map<String, String> stock = ConnectorConfigs.debezium(database, box.topic("refunds", 1));
    stock.put("errors.tolerance", "all");
    stock.put("errors.deadletterqueue.topic.name", stockDlq);
    stock.put("errors.deadletterqueue.context.headers.enable", "true");
    box.kafka().send(KafkaTestClient.record(box.name("refunds"), "r", "no\0json"));
    box.deploy("stock", stock).awaitNoLag(box.name("refunds"));
    ProducerRecord<byte[], byte[]> bare = KafkaTestClient.record(stockDlq, null, null);
    bare.headers().add("empty", null).add("nul\0", bytes("\0"));
    box.kafka().send(bare);
    wrapped.awaitDeadLetters(3);

    Map<String, String> addresses =
        Map.of(
            "topics", wrapped.dlq() + "," + stockDlq,
            "connection.url", database.url(),
            "connection.username", database.name(),
            "connection.password", database.password());
    box.deploy("table", ExampleConfigs.connector("dead-letter-table.json", addresses))
        .awaitNoLag(wrapped.dlq(), stockDlq);

    assertThat(
            database.rows("SELECT id, dialect, stage, payload_encoding, payload FROM dead_letters"))
        .containsExactlyInAnyOrder(
            List.of(orders + "-0@0", "sidetrack", "TASK_PUT", "text", Order.bad(1).json()),
            List.of(orders + "-0@1", "sidetrack", "VALUE_CONVERTER", "base64", "bnVsAGJ5dGU="),
            List.of(orders + "-0@2", "sidetrack", "VALUE_CONVERTER", "base64", "wyg="),
            List.of(
                box.name("refunds-0@0"), "connect", "VALUE_CONVERTER", "base64", "bm8AanNvbg=="),
            Arrays.asList(stockDlq + "-0@1", "none", null, null, null));
    assertThat(
            database.column(
                """
                SELECT root_cause FROM dead_letters WHERE code = '23514'
                AND origin_time <= first_failure_time AND first_failure_time <= letter_time"""))
        .singleElement()
        .asString()
        .contains("violates check constraint");
    assertThat(database.column("SELECT jsonb_array_length(headers::jsonb) FROM dead_letters"))
        .containsExactlyInAnyOrder("0", "0", "0", "0", "2");
  }
}
