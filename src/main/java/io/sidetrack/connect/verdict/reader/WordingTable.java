package io.sidetrack.connect.verdict.reader;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Tells from the first words of a target's message which code the target gave with it. */
final class WordingTable {
  /**
   * @param names the part of the message that names things in the target's schema, or empty
   */
  record Match(String code, String names) {}

  private record Wording(String code, Pattern pattern) {}

  private final List<Wording> wordings = new ArrayList<>();

  /**
   * Each wording is a shape, as {@link MessageShapes} has them, but its group is optional. The
   * first wording that fits a message counts.
   */
  WordingTable add(String code, String... shapes) {
    for (String shape : shapes) {
      wordings.add(new Wording(code, MessageShapes.compile(shape)));
    }
    return this;
  }

  Optional<Match> match(String message) {
    for (Wording wording : wordings) {
      Matcher matcher = wording.pattern().matcher(message);
      if (matcher.lookingAt()) {
        String names = matcher.groupCount() == 0 ? "" : matcher.group(1);
        return Optional.of(new Match(wording.code(), names));
      }
    }
    return Optional.empty();
  }
}
