package io.sidetrack.connect.verdict.reader;

import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Picks names from the target's schema out of error messages whose shape is known.
 *
 * <p>It never masks a message, because a mask lets through the values that it does not expect. A
 * message of an unknown shape yields nothing.
 */
final class MessageShapes {
  private static final String SCHEMA_NAME = "[\\w.\\$\"'`-]{1,200}";

  private final List<Pattern> shapes;

  /**
   * Each shape is a regular expression that is matched at the start of the message. {@code NAME}
   * stands for a name in the target's schema, and group 1 is the text to keep.
   */
  MessageShapes(String... shapes) {
    this.shapes =
        Stream.of(shapes)
            .map(shape -> Pattern.compile(shape.replace("NAME", SCHEMA_NAME), Pattern.DOTALL))
            .toList();
  }

  Optional<String> extractNames(Throwable error) {
    String message = CauseChain.message(error);
    for (Pattern shape : shapes) {
      Matcher matcher = shape.matcher(message);
      if (matcher.lookingAt()) {
        return Optional.of(matcher.group(1));
      }
    }
    return Optional.empty();
  }
}
