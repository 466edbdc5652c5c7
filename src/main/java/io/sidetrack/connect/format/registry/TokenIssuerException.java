package io.sidetrack.connect.format.registry;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * The OAuth issuer gave no token, so the registry was not asked. No record can be the cause, and
 * the verdict rules learn that from this class's simple name. Do not rename it.
 */
final class TokenIssuerException extends IOException {
  private static final long serialVersionUID = 1L;

  TokenIssuerException(String fault, @Nullable IOException cause) {
    super(
        "The OAuth issuer gave no token ("
            + fault
            + "), check the issuer and the bearer.auth.* settings",
        cause);
  }
}
