package io.sidetrack.connect.console;

import static java.util.Objects.requireNonNull;

import io.javalin.http.BadRequestResponse;
import io.javalin.http.Context;
import io.sidetrack.connect.letter.record.Requester;
import org.jspecify.annotations.Nullable;

/**
 * Who sent an HTTP request.
 *
 * @param verifiedName the name that the trusted proxy gave; null if it gave none
 * @param hasToken whether the request holds the console's token
 */
record ConsoleUser(@Nullable String verifiedName, Role role, boolean hasToken) {
  private static final String ATTRIBUTE = ConsoleUser.class.getName();

  /** What a user may do. */
  enum Role {
    NONE,
    VIEWER,
    OPERATOR
  }

  /** The user of a request that has passed the {@link AccessFilter}. */
  static ConsoleUser of(Context request) {
    return requireNonNull(request.attribute(ATTRIBUTE));
  }

  void attachTo(Context request) {
    request.attribute(ATTRIBUTE, this);
  }

  /** The requester for the audit trail. The typed name counts only if there is no verified one. */
  Requester toRequester(@Nullable String typedName, String reason) {
    if (verifiedName != null) {
      return Requester.verified(verifiedName, reason);
    }
    if (typedName == null || typedName.isBlank()) {
      throw new BadRequestResponse("Give your name, for the audit trail.");
    }
    return Requester.typed(typedName.strip(), reason);
  }
}
