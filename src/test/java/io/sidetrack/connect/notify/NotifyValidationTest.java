package io.sidetrack.connect.notify;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigValue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NotifyValidationTest {
  private final Map<String, String> settings =
      NotifySamples.settings("routes.ops.webhook.url", "https://example.com/s3cret");

  @Test
  void takesSettingsAsPeopleTypeThem() {
    settings.put("routes", " ops , ops");
    settings.put("routes.ops.events", "Dead-Letter, HOLD_BEGAN");
    settings.put("digest.window", " 30 S");
    assertThat(faults()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "routes | '' | routes is empty",
        "routes | a.b | names of letters",
        "routes | ops,dev | Route dev has no receiver",
        "routes.dev.webhook.url | https://example.com/s3cret | a name that is listed in routes",
        "routes.ops.topic.regex | orders | topics.regex",
        "routes.ops.topics.regex | orders( | Unclosed group",
        "routes.ops.events | dead | dead-letter",
        "routes.ops.events | '' | Name at least one event",
        "routes.ops.webhook.url | example.com/s3cret | an http or https URL",
        "routes.ops.webhook.url | https://me:s3cret@example.com | no user or password",
        "routes.ops.webhook.authorization | Bearer s3cret€ | one line of ASCII",
        "routes.ops.email.to | ops | ops@example.com",
        "routes.ops.email.to | ops@example.com | Set smtp.host",
        "smtp.password | s3cret | Set smtp.username",
        "smtp.user | me | smtp.username",
        "digest.window | 60 | a whole number and a unit",
        "ssl.ca.location | missing.pem | cannot read the file",
        "ssl.ca.location | pom.xml | Save it as PEM",
        "value.converter | org.apache.kafka.connect.json.JsonConverter | ByteArrayConverter"
      })
  void namesTheFixAndNoSecret(String key, String value, String fix) {
    settings.put(key, value);

    assertThat(faults()).anySatisfy(fault -> assertThat(fault).contains(fix));
    assertThat(NotifyValidation.validate(settings).configValues().toString())
        .doesNotContain("s3cret");
  }

  private List<String> faults() {
    return NotifyValidation.validate(settings).configValues().stream()
        .map(ConfigValue::errorMessages)
        .flatMap(List::stream)
        .toList();
  }
}
