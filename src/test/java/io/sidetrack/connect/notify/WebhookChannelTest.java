package io.sidetrack.connect.notify;

import static io.sidetrack.connect.notify.NotifySamples.dead;
import static io.sidetrack.connect.notify.NotifySamples.digest;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.sidetrack.connect.notify.NotificationChannel.NotSentException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WebhookChannelTest {
  @AutoClose private final WebhookServer hook = new WebhookServer();

  @Test
  void postsJson() throws Exception {
    hook.start();
    webhook("routes.ops.webhook.authorization", "Bearer t0ken").send(digest(dead(2)));

    String expected =
        """
        {"version": 1, "id": "events-0@0..1", "type": "digest", "connector": "shop",
         "title": "shop: 2 dead letters",
         "items": [{
           "type": "dead-letter", "count": 2, "topic": "orders", "detail": null,
           "from": "2026-03-02T12:00:00Z", "to": "2026-03-02T12:00:00.010Z",
           "cause": {"stage": "TASK_PUT", "code": "23514", "fingerprint": "%1$s",
                     "summary": "constraint \\"orders_amount_check\\""},
           "sampleIds": ["orders-0@0", "orders-0@1"],
           "commands": ["sidetrack list shop --cause %1$s --bootstrap-server HOST:PORT",
                        "sidetrack replay shop --cause %1$s --bootstrap-server HOST:PORT"]}]}
        """
            .formatted(NotifySamples.CHECK.fingerprint());
    assertThat(hook.accepted()).containsExactly(new ObjectMapper().readTree(expected));
    assertThat(hook.calls().get(0).headers().get("Authorization")).containsExactly("Bearer t0ken");
  }

  @Test
  void markupStaysTextInSlack() throws Exception {
    hook.start();
    String markup = "<!channel> <https://example.com|pay> *now* &lt;";
    webhook("routes.ops.webhook.format", " Slack ")
        .send(digest(List.of(dead("orders", 0, NotifySamples.failure("<@U1>", markup)))));

    JsonNode body = hook.accepted().get(0);
    assertThat(body.get("text").asText())
        .contains("&lt;!channel&gt; &lt;https://example.com|pay&gt; *now* &amp;lt;")
        .doesNotContain("<", ">");
    assertThat(body.get("mrkdwn").asBoolean(true)).isFalse();
  }

  @ParameterizedTest
  @CsvSource({
    "302, routes.ops.webhook.url",
    "400, routes.ops.webhook.format",
    "401, routes.ops.webhook.authorization",
    "404, routes.ops.webhook.url",
    "429, HTTP 429",
    "503, HTTP 503"
  })
  void aRefusalNamesTheFixAndTheWait(int status, String advice) {
    hook.start().answer(status, Map.of("Retry-After", "120", "Location", hook.url()));

    assertThatThrownBy(() -> webhook().send(digest(dead(1))))
        .hasMessageContaining(advice)
        .hasMessageNotContaining(WebhookServer.SECRET_PATH)
        .isInstanceOfSatisfying(
            NotSentException.class, e -> assertThat(e.retryAfter()).hasSeconds(120));
    assertThat(hook.calls()).hasSize(1);
  }

  @Test
  void aServerThatIsDownIsNamedWithoutThePath() {
    assertThatThrownBy(() -> webhook().send(digest(dead(1))))
        .hasMessageMatching("no connection to 127.0.0.1:\\d+. Check routes.ops.webhook.url");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "7 | 7",
        "Mon, 02 Mar 2026 12:01:30 GMT | 90",
        "Mon, 02 Mar 2026 11:00:00 GMT | 0",
        "99999999999999999999999 | 86400",
        "-5 | 0",
        "soon | 0"
      })
  void readsRetryAfter(String header, long seconds) {
    assertThat(WebhookChannel.parseRetryAfter(header, Instant.ofEpochMilli(NotifySamples.NOON)))
        .isEqualTo(Duration.ofSeconds(seconds));
  }

  private NotificationChannel webhook(String... more) {
    Map<String, String> settings = NotifySamples.settings(more);
    settings.put("routes.ops.webhook.url", hook.url());
    return NotifySamples.receiver(settings);
  }
}
