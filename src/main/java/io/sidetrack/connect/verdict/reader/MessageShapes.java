package io.sidetrack.connect.verdict.reader;

import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Picks the names of tables, columns and constraints out of error messages whose wording is known.
 * A shape is a pattern for one such wording.
 *
 * <p>It copies out only the known part of a message. It never tries to hide the record's values and
 * keep the rest, because a value in an unexpected place would get through. A message of an unknown
 * shape yields nothing.
 */
final class MessageShapes {
  private static final String SCHEMA_NAME = "[\\w.\\$\"'`-]{1,200}";

  private final List<Pattern> shapes;

  /**
   * Each shape is a regular expression that is matched at the start of the message. {@code NAME}
   * stands for a name in the target's schema, and group 1 is the text to keep.
   */
  MessageShapes(String... shapes) {
    this.shapes = Stream.of(shapes).map(MessageShapes::compile).toList();
  }

  static Pattern compile(String shape) {
    return Pattern.compile(shape.replace("NAME", SCHEMA_NAME), Pattern.DOTALL);
  }

  Optional<String> extractNames(Throwable error) {
    String message = CauseChain.truncatedMessageOf(error);
    for (Pattern shape : shapes) {
      Matcher matcher = shape.matcher(message);
      if (matcher.lookingAt()) {
        return Optional.of(matcher.group(1));
      }
    }
    return Optional.empty();
  }
}
