package io.sidetrack.connect.store.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.rig.Ports;
import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.layout.KafkaCommands;
import io.sidetrack.connect.store.layout.RequiredAcl;
import io.sidetrack.connect.store.layout.TopicLayout;
import io.sidetrack.connect.store.task.StoreSettings;
import io.sidetrack.connect.store.tools.ClusterClient;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.ClusterAuthorizationException;
import org.junit.jupiter.api.Test;

class KafkaErrorTranslatorTest {
  @Test
  void aMalformedLoginDoesNotShowItsPassword() {
    Map<String, String> settings =
        Map.of(
            "bootstrap.servers",
            "127.0.0.1:" + Ports.free(),
            "security.protocol",
            "SASL_PLAINTEXT",
            "sasl.mechanism",
            "PLAIN",
            "sasl.jaas.config",
            "org.apache.kafka.common.security.plain.PlainLoginModule required username=ann password=open sesame;");

    assertThatThrownBy(() -> ClusterClient.connect(settings, "test"))
        .hasMessage("Could not connect to Kafka: sasl.jaas.config is malformed.")
        .hasNoCause();
  }

  @Test
  void aRefusedIdempotentWriteNamesBothAclsThatMayBeMissing() {
    ClusterException translated =
        new KafkaErrorTranslator("kafka:9092")
            .translateWrite(
                new OrderedProducer.TopicRecord("dlq", 0, new RecordBytes(null, null, List.of())),
                new KafkaException("in an error state", new ClusterAuthorizationException("no")));

    assertThat(translated.advice())
        .contains("IdempotentWrite", "WriteDataIdempotently", "--operation Write --topic dlq");
  }

  @Test
  void anAddressWithNoPortIsNamedInOneLine() {
    assertThatThrownBy(
            () -> ClusterClient.connect(Map.of("bootstrap.servers", "localhost"), "test"))
        .isInstanceOf(ClusterException.class)
        .hasMessageContaining("bootstrap.servers: localhost")
        .hasMessageNotContaining("\n");
  }

  @Test
  void commandsQuoteWhatAShellWouldRead() {
    assertThat(
            new KafkaCommands("broker:9092")
                .grantAclCommand("User:CN=it's me", RequiredAcl.onGroup("connect-$(x)")))
        .isEqualTo(
            "kafka-acls.sh --bootstrap-server broker:9092 --add --allow-principal 'User:CN=it'\\''s me'"
                + " --operation Describe --group 'connect-$(x)'");
  }

  @Test
  void settingsPrintNoSecret() {
    StoreSettings settings =
        new StoreSettings(
            "sink",
            0,
            "group",
            List.of("orders"),
            null,
            "key",
            Map.of(),
            Map.of("ssl.key.password", "sesame"),
            TopicLayout.of("sink", 1),
            2048);

    assertThat(settings.toString()).doesNotContain("sesame");
  }
}
