package io.sidetrack.connect.console;

import io.javalin.http.BadRequestResponse;
import io.sidetrack.connect.letter.RecordAddress;
import java.util.Arrays;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Parses the parameters of an HTTP request. A wrong value is refused with HTTP 400 and a message
 * that says what is expected.
 */
final class RequestParams {
  private RequestParams() {}

  static RecordAddress parseId(String text) {
    try {
      return RecordAddress.parse(text);
    } catch (IllegalArgumentException e) {
      throw new BadRequestResponse(String.valueOf(e.getMessage()));
    }
  }

  static int parsePage(@Nullable String text) {
    if (text == null) {
      return 1;
    }
    if (!text.matches("[1-9][0-9]{0,6}")) {
      throw new BadRequestResponse("The page must be a number, from 1.");
    }
    return Integer.parseInt(text);
  }

  /** Returns the constant whose {@code toString} equals the text, ignoring case. */
  static <E extends Enum<E>> E parseEnum(E[] constants, String name, @Nullable String text) {
    return Arrays.stream(constants)
        .filter(constant -> constant.toString().equalsIgnoreCase(text))
        .findFirst()
        .orElseThrow(
            () ->
                new BadRequestResponse(
                    "The %s must be one of %s."
                        .formatted(name, Arrays.toString(constants).toLowerCase(Locale.ROOT))));
  }
}
