package io.sidetrack.connect.notify;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.cli.FailingOrders;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.ExampleConfigs;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Programs;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.SharedServers;
import io.sidetrack.connect.testplugins.PickySinkConnector;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

@OnRig
class NotifyIT {
  @Test
  void aThousandFailuresMakeOneDigestThatOutlastsAnOutageAndARestart(Sandbox box) throws Exception {
    String orders = box.topic("orders", 1);
    String events = failAThousand(box, orders).name() + "-events";
    WebhookServer slack = box.own(new WebhookServer());
    MailServer mail = box.own(new MailServer("starttls"));
    Map<String, String> changes = mail.settings();
    changes.put("topics", events);
    changes.put("routes.on-call.webhook.url", slack.url());
    changes.put("routes.checkout.topics.regex", orders);
    // A slow start of the sink may be a hold, and so a message of its own.
    changes.put("routes.on-call.events", "dead-letter,flood");
    changes.put("digest.window", "3s");
    // One poll takes all the events, so that a slow machine cannot split the digest.
    changes.put("consumer.override.max.poll.records", "2000");

    DeployedConnector notifier =
        box.deploy("notify", ExampleConfigs.connector("notify.json", changes));
    notifier.await().until(notifier::log, log -> log.contains("route on-call: no connection"));
    notifier.await().until(notifier::log, log -> log.contains("of route checkout: "));
    notifier.stop();
    assertThat(notifier.lag(events)).isGreaterThan(1000);

    slack.start();
    notifier.resume();
    notifier.await().until(() -> !slack.accepted().isEmpty());
    assertThat(notifier.lag(events)).isGreaterThan(1000);
    mail.start();
    notifier.awaitNoLag(events);

    assertThat(slack.accepted()).hasSize(1);
    assertThat(mail.received()).hasSize(1);
    assertThat(mail.received().get(0).getSubject()).contains("1,000 dead letters");
    assertThat(MailServer.text(mail.received().get(0)))
        .isEqualToIgnoringNewLines(slack.accepted().get(0).get("text").asText())
        .contains("1,000 dead letters from " + orders, orders + "-0@4", "sidetrack replay ")
        .doesNotContain("alice");
    assertThat(notifier.log()).doesNotContain("s3cret");
  }

  @Test
  void aHoldIsAnnouncedWithASkipCommandThatWorks(Sandbox box) throws Exception {
    FailingOrders orders = FailingOrders.deploy(box, 1);
    orders.holdAt(6);
    orders.awaitHoldEvent(5);
    WebhookServer program = box.own(new WebhookServer()).start();
    MailServer mail = box.own(new MailServer("starttls"));
    mail.start();
    String servers = box.broker().bootstrapServers();
    Map<String, String> changes = mail.settings();
    changes.put("topics", orders.sink().name() + "-events");
    changes.put("cli.bootstrap.servers", servers);
    changes.put("routes.on-call.webhook.url", program.url());
    changes.put("routes.on-call.webhook.format", "json");
    changes.put("routes.checkout.topics.regex", orders.topic());
    changes.put("routes.checkout.events", "hold-began");

    box.deploy("notify", ExampleConfigs.connector("notify.json", changes))
        .awaitNoLag(changes.get("topics"));

    JsonNode hold =
        program.accepted().stream()
            .map(body -> body.at("/items/0"))
            .filter(item -> item.path("record").asText().equals(orders.id(5)))
            .findFirst()
            .orElseThrow();
    String skip = hold.path("skip").asText();
    assertThat(hold.path("probes").textValue()).isNotBlank();
    assertThat(skip).endsWith(orders.id(5) + " --bootstrap-server " + servers);
    assertThat(program.accepted().toString()).doesNotContain(FailingOrders.COUPON);
    assertThat(MailServer.text(mail.received().get(mail.received().size() - 1)))
        .contains("Record: " + orders.id(5), "Probes: ", skip)
        .doesNotContain(FailingOrders.COUPON);

    List<String> pasted =
        List.of("sh", "-c", "\"$0\"/" + skip + " --yes", Folders.PROJECT + "/bin");
    assertThat(Programs.run(pasted).orThrow()).startsWith("1 skipped.");
    orders.awaitRows(10);
  }

  @Test
  void aWorkerReportsARoutesFaultsAndNoSecret() {
    Map<String, String> config =
        ExampleConfigs.connector("notify.json", Map.of("routes.on-call.webhook.url", "s3cret"));

    assertThat(SharedServers.worker().api().validate(config))
        .containsOnlyKeys("routes.on-call.webhook.url")
        .allSatisfy((key, error) -> assertThat(error).contains("URL").doesNotContain("s3cret"));
  }

  private static DeployedConnector failAThousand(Sandbox box, String topic) {
    box.kafka().send(Collections.nCopies(1000, KafkaTestClient.record(topic, null, "alice")));
    Map<String, String> sink = ConnectorConfigs.sink(PickySinkConnector.class.getName(), topic);
    sink.put("file", Folders.scratch("sink").resolve("out").toString());
    DeployedConnector wrapped = box.deploy(box.wrap(sink));
    wrapped.awaitNoLag(topic);
    wrapped.awaitEvent(Event.Type.FLOOD);
    return wrapped;
  }
}
