package io.sidetrack.connect.notify;

import jakarta.mail.internet.AddressException;
import jakarta.mail.internet.InternetAddress;
import java.io.UnsupportedEncodingException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.types.Password;
import org.jspecify.annotations.Nullable;

/** The validators of the notifier's settings. None of them repeats a secret. */
final class NotifyValidators {
  static final ConfigDef.Validator NAME =
      validator("names of letters, digits, - and _", name -> require(name.matches("[\\w-]+")));
  static final ConfigDef.Validator REGEX = validator("a regular expression", Pattern::compile);
  static final ConfigDef.Validator EVENT_CATEGORY =
      validator("any of " + Arrays.toString(EventCategory.values()), EventCategory::parse);
  static final ConfigDef.Validator URL =
      validator(
          "an http or https URL, with no user or password before its host",
          NotifyValidators::parseUrl);
  static final ConfigDef.Validator HEADER =
      validator("one line of ASCII", value -> require(value.matches("[ -~]*")));
  static final ConfigDef.Validator ADDRESSES =
      validator(
          "addresses such as ops@example.com, with commas between",
          NotifyValidators::parseAddresses);
  static final ConfigDef.Validator ADDRESS =
      validator(
          "one address, such as ops@example.com",
          text -> require(parseAddresses(text).size() == 1));

  private NotifyValidators() {}

  static URI parseUrl(String text) {
    URI url = HttpRequest.newBuilder(URI.create(text)).build().uri();
    require(url.getUserInfo() == null && url.getPort() <= 0xFFFF);
    return url;
  }

  static List<InternetAddress> parseAddresses(String text) {
    try {
      InternetAddress[] addresses = InternetAddress.parse(text, true);
      for (InternetAddress address : addresses) {
        address.validate();
        require(!address.isGroup());
        // Parsing leaves a name such as Zoë unencoded, and a header takes only ASCII.
        address.setPersonal(address.getPersonal(), "UTF-8");
      }
      require(addresses.length > 0);
      return List.of(addresses);
    } catch (AddressException | UnsupportedEncodingException e) {
      throw new IllegalArgumentException(e);
    }
  }

  /** A setting's text without the spaces around it; empty if it is unset. */
  static String strippedText(@Nullable Object value) {
    return value == null
        ? ""
        : (value instanceof Password p ? p.value() : value.toString()).strip();
  }

  private static void require(boolean condition) {
    if (!condition) {
      throw new IllegalArgumentException();
    }
  }

  /** Passes an unset value, and tries each entry of a list. */
  private static ConfigDef.Validator validator(String wanted, Consumer<String> parser) {
    return ConfigDef.LambdaValidator.with(
        (key, value) -> {
          try {
            if (value instanceof List<?> entries) {
              entries.forEach(entry -> parser.accept(strippedText(entry)));
            } else if (!strippedText(value).isEmpty()) {
              parser.accept(strippedText(value));
            }
          } catch (PatternSyntaxException e) {
            throw new ConfigException(key, value, "give " + wanted + ": " + e.getDescription());
          } catch (IllegalArgumentException e) {
            throw new ConfigException(key, value, "give " + wanted);
          }
        },
        () -> wanted);
  }
}
