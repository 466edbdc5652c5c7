package io.sidetrack.connect.profile;

import io.sidetrack.connect.util.StackFrames;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * An exception from a sink, with its causes, as a profile reads it. The sink's classes are in
 * another class loader, so they are known only by name.
 *
 * @param chain the exception and its causes, with the outermost first
 */
record ThrownError(List<Throwable> chain) {
  /** A chain of causes can be circular. */
  private static final int MAX_CAUSES = 32;

  static ThrownError of(Throwable error) {
    return new ThrownError(
        Stream.iterate(error, Objects::nonNull, Throwable::getCause).limit(MAX_CAUSES).toList());
  }

  /** The first message in the chain that begins with the pattern. A record is quoted only later. */
  Optional<MatchResult> findMessageStart(Pattern start) {
    return chain.stream()
        .map(error -> start.matcher(Objects.toString(error.getMessage(), "")))
        .filter(Matcher::lookingAt)
        .map(Matcher::toMatchResult)
        .findFirst();
  }

  boolean hasMessageStart(Pattern start) {
    return findMessageStart(start).isPresent();
  }

  /** Whether an exception in the chain is of a class with this simple name, or of a subclass. */
  boolean hasClassNamed(String simpleName) {
    return chain.stream()
        .flatMap(
            error ->
                Stream.<Class<?>>iterate(error.getClass(), Objects::nonNull, Class::getSuperclass))
        .map(Class::getName)
        .anyMatch(name -> name.endsWith("." + simpleName) || name.endsWith("$" + simpleName));
  }

  /** Whether the root cause was thrown during a call of a class whose name begins like this. */
  boolean aroseIn(String classNameStart) {
    return StackFrames.hasClass(chain.get(chain.size() - 1), classNameStart);
  }
}
