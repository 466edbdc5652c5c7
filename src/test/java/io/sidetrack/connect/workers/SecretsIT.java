package io.sidetrack.connect.workers;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.DeadLetterChecks;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.Worker;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.provider.FileConfigProvider;
import org.junit.jupiter.api.Test;

/**
 * A config provider's secrets stay secret, even with a sink that quotes them wherever it can. The
 * worker is 3.9, because 4.4 hides some of them by itself.
 */
@OnRig
class SecretsIT {
  private static final Map<String, String> SECRETS =
      Map.of("pin", "s3cr3t-pin", "client", "s3cr3t-client", "registry", "me:s3cr3t-registry");

  @Test
  void secretsShowInNoReplyLogHeaderOrEvent(Sandbox box) throws Exception {
    Path folder = Folders.scratch("secrets");
    Path file = Folders.write(folder.resolve("values.properties"), SECRETS);
    Path outage = Files.createFile(folder.resolve("outage"));
    Worker worker =
        box.own(
            Worker.on(box.broker())
                .version("3.9.1")
                .set("config.providers", "file")
                .set("config.providers.file.class", FileConfigProvider.class.getName())
                .set("config.storage.topic", box.name("configs"))
                .jvmArguments("-Drig.log=TRACE")
                .start());
    String topic = box.topic("orders", 1);
    Map<String, String> config = FragileSinkConfig.config(box, topic);
    config.put("delegate.outage", outage.toString());
    config.put("delegate.pin", "${file:" + file + ":pin}");
    config.put("sidetrack.kafka.ssl.key.password", "${file:" + file + ":client}");
    config.put("delegate.key.converter", "io.sidetrack.connect.FallbackConverter");
    config.put("delegate.key.converter.formats", "string");
    config.put("delegate.key.converter.basic.auth.user.info", "${file:" + file + ":registry}");

    box.kafka().send(KafkaTestClient.record(topic, "k", "bad"));
    DeployedConnector sink = box.deploy(worker, "sink", config);
    sink.awaitEvent(Event.Type.HOLD_BEGAN);
    Files.delete(outage);
    assertThat(DeadLetterChecks.rootCause(sink.awaitDeadLetters(1).get(0)))
        .contains("user/[hidden]");
    sink.awaitNoLag(topic);

    StringBuilder seen = new StringBuilder();
    for (String path : List.of("", "/config", "/status", "/tasks", "/tasks-config")) {
      seen.append(sink.call("GET", path, null));
    }
    config.put("name", sink.name());
    config.put("delegate.refuse", "true");
    String validate = "/connector-plugins/" + ConnectorConfigs.WRAPPER + "/config/validate";
    seen.append(worker.api().send("PUT", validate, config).body());
    seen.append(worker.api().send("PUT", "/connectors/" + sink.name() + "/config", config).body());
    for (String written :
        List.of(
            sink.dlq(), sink.name() + "-events", sink.name() + "-journal", box.name("configs"))) {
      for (var record : box.kafka().read(written)) {
        seen.append(record.value() == null ? "" : new String(record.value(), ISO_8859_1));
        record.headers().forEach(header -> seen.append(KafkaTestClient.text(header.value())));
      }
    }
    seen.append(worker.process().log());

    assertThat(seen.toString().lines())
        .anyMatch(line -> line.contains("Wrong pin [hidden]"))
        .anyMatch(line -> line.contains("No entry for user/[hidden]"))
        .filteredOn(line -> line.contains("s3cr3t"))
        .isEmpty();
  }
}
