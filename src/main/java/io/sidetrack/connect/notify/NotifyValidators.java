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

/** The validators of the notify connector's settings. Their errors never quote a secret. */
final class NotifyValidators {
  static final ConfigDef.Validator NAME =
      validator(
          "names of letters, digits, - and _", name -> checkArgument(name.matches("[\\w-]+")));
  static final ConfigDef.Validator REGEX = validator("a regular expression", Pattern::compile);
  static final ConfigDef.Validator EVENT_CATEGORY =
      validator("any of " + Arrays.toString(EventCategory.values()), EventCategory::parse);
  static final ConfigDef.Validator URL =
      validator(
          "an http or https URL, with no user or password before its host",
          NotifyValidators::parseUrl);
  static final ConfigDef.Validator HEADER =
      validator("one line of ASCII", value -> checkArgument(value.matches("[ -~]*")));
  static final ConfigDef.Validator ADDRESSES =
      validator(
          "addresses such as ops@example.com, with commas between",
          NotifyValidators::parseAddresses);
  static final ConfigDef.Validator ADDRESS =
      validator(
          "one address, such as ops@example.com",
          text -> checkArgument(parseAddresses(text).size() == 1));

  private NotifyValidators() {}

  static URI parseUrl(String text) {
    URI url = HttpRequest.newBuilder(URI.create(text)).build().uri();
    checkArgument(url.getUserInfo() == null && url.getPort() <= 0xFFFF);
    return url;
  }

  static List<InternetAddress> parseAddresses(String text) {
    try {
      InternetAddress[] addresses = InternetAddress.parse(text, true);
      for (InternetAddress address : addresses) {
        address.validate();
        checkArgument(!address.isGroup());
        // Parsing leaves a display name such as Zoë unencoded, but a mail header allows only ASCII.
        // Setting the name again encodes it.
        address.setPersonal(address.getPersonal(), "UTF-8");
      }
      checkArgument(addresses.length > 0);
      return List.of(addresses);
    } catch (AddressException | UnsupportedEncodingException e) {
      throw new IllegalArgumentException(e);
    }
  }

  /** Returns a setting's value without surrounding white space, or "" if the setting is unset. */
  static String strippedText(@Nullable Object value) {
    return value == null
        ? ""
        : (value instanceof Password p ? p.value() : value.toString()).strip();
  }

  private static void checkArgument(boolean condition) {
    if (!condition) {
      throw new IllegalArgumentException();
    }
  }

  /**
   * Makes a validator from a parser that throws on a bad value. The validator accepts an unset
   * value, and parses each entry of a list.
   */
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
