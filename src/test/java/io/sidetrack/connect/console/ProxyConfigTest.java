package io.sidetrack.connect.console;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.net.InetAddresses;
import io.sidetrack.connect.cli.io.InputFile;
import io.sidetrack.connect.rig.ExampleConfigs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProxyConfigTest {
  private static final Path EXAMPLE = ExampleConfigs.FOLDER.resolve("console/proxy.properties");
  private static final String SECRET = "fedcba9876543210";

  @Test
  void theExamplesSecretMustBeChanged() {
    assertThatThrownBy(() -> new ProxyConfig(InputFile.readProperties(EXAMPLE)))
        .hasMessageContainingAll("proxy.secret", "openssl rand");
  }

  @Test
  void readsAFileAsWindowsSavesIt(@TempDir Path folder) throws IOException {
    String text =
        Files.readString(EXAMPLE)
            .replace("proxy.secret=CHANGE-ME", " Proxy.Secret = " + SECRET)
            .replace("support,finance", "support , finance,")
            .replace("\n", " \r\n\r\n");
    Path file = Files.writeString(folder.resolve("proxy.properties"), "\ufeff" + text);

    ProxyConfig config = new ProxyConfig(InputFile.readProperties(file));

    assertThat(config.isSecret(SECRET)).isTrue();
    assertThat(config.roleOf("finance")).isEqualTo(ConsoleUser.Role.VIEWER);
    assertThat(config.roleOf("")).isEqualTo(ConsoleUser.Role.NONE);
  }

  @ParameterizedTest
  @CsvSource({
    "10.0.8.0/24, 10.0.8.77, true",
    "10.0.8.0/24, 10.0.9.1, false",
    "127.0.0.1, 127.0.0.2, false",
    "'127.0.0.1, ::1', 0:0:0:0:0:0:0:1, true",
    "fd00::/8, fd12::1, true",
    "fd00::/8, 10.0.8.77, false"
  })
  void matchesAddressesAndRanges(String addresses, String peer, boolean matches) {
    ProxyConfig config = exampleWith(Map.of("proxy.addresses", addresses));

    assertThat(config.isProxyAddress(InetAddresses.forString(peer))).isEqualTo(matches);
  }

  @Test
  void anotherSeparatorLetsAGroupHoldCommas() {
    ProxyConfig config =
        exampleWith(Map.of("groups.separator", "|", "operator.groups", "cn=pay,ou=it|cn=dba"));

    assertThat(config.roleOf("cn=all|cn=pay,ou=it")).isEqualTo(ConsoleUser.Role.OPERATOR);
    assertThat(config.roleOf("cn=pay,ou=sales")).isEqualTo(ConsoleUser.Role.NONE);
  }

  @ParameterizedTest
  @CsvSource({
    "proxy.addresses, '', proxy.addresses must list",
    "proxy.addresses, localhost, and not 'localhost'",
    "proxy.addresses, 10.0.8.0/33, and not '10.0.8.0/33'",
    "proxy.secret, " + SECRET + " x, no spaces",
    "user.header, 'X-User:', user.header must be",
    "operator.groups, \"payments\", operator.groups is in quotes",
    "groups.header, '', groups.header must be",
    "groups.separator, '', one character",
    "operators, payments, 'is not a setting. The settings are'",
    "USER.HEADER, X-User, user.header is set twice",
    SECRET + ", '', A line with no value",
    SECRET + ", =, A line with no value"
  })
  void namesAMistakeAndNeverTheSecret(String key, String value, String message) {
    assertThatThrownBy(() -> exampleWith(Map.of(key, value)))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(message)
        .hasMessageNotContaining(SECRET);
  }

  @Test
  void needsAGroup() {
    assertThatThrownBy(() -> exampleWith(Map.of("viewer.groups", "", "operator.groups", ",")))
        .hasMessageContaining("every user would be refused");
  }

  private static ProxyConfig exampleWith(Map<String, String> changes) {
    Map<String, String> settings = InputFile.readProperties(EXAMPLE);
    settings.put("proxy.secret", SECRET);
    settings.putAll(changes);
    return new ProxyConfig(settings);
  }
}
