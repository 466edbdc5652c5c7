package io.sidetrack.connect.verdict;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.verdict.classifier.Errors;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SecretRedactorTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "delegate.connection.password | hunter2",
        "delegate.aws.secret.access.key | hunter2",
        "delegate.API_KEY | hunter2",
        "delegate.basic.auth.user.info | ada:hunter2",
        "delegate.connection.uri | mongodb://ada:hunter2@db/shop",
        "delegate.connection.uri | mongodb://ada:hunter%32@db/shop",
        "delegate.connection.url | jdbc:postgresql://db/shop?user=ada&password=hunter2&ssl=true",
        "delegate.connection.url | jdbc:sqlserver://db;password={hunter2};user=ada",
        "delegate.connection.url | jdbc:oracle:thin:ada/hunter2@db",
        "delegate.http.headers | Authorization:Bearer hunter2,Accept:*",
        "sidetrack.kafka.sasl.jaas.config | Plain required username=\"ada\" password=\"hunter2\";"
      })
  void aSecretIsFoundWhereverTheConfigHoldsIt(String key, String value) {
    assertThat(new SecretRedactor(Map.of(key, value), Set.of()).redact("Refused hunter2 for ada"))
        .isEqualTo("Refused [hidden] for ada");
    assertThat(SecretRedactor.containsSecret(key, value)).isTrue();
  }

  @Test
  void aDeclaredPasswordIsSecretWhateverItsName() {
    Map<String, String> config = Map.of("pin", "123", "long.pin", "123456", "table", "orders");

    assertThat(new SecretRedactor(config, Set.of("pin", "long.pin")).redact("123456 123 orders"))
        .isEqualTo("[hidden] [hidden] orders");
    assertThat(SecretRedactor.containsSecret("table", "orders")).isFalse();
  }

  @Test
  void aPasswordInAnyUrlIsHidden() {
    assertThat(Errors.NO_SECRETS.redact("No https://ada:pw@host/x?token=abc&page=2 here"))
        .isEqualTo("No https://ada:[hidden]@host/x?token=[hidden]&page=2 here");
  }

  @Test
  void switchesAndTinyValuesDoNotShredTheText() {
    SecretRedactor secrets =
        new SecretRedactor(Map.of("use.token", "true", "password", "is"), Set.of());

    assertThat(secrets.redact("this is true")).isEqualTo("this is true");
  }
}
