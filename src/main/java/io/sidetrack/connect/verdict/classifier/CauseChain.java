package io.sidetrack.connect.verdict.classifier;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An exception and everything behind it: causes, JDBC's next exceptions, and suppressed ones. */
final class CauseChain {
  /** A driver may chain one exception for each row of a batch. */
  private static final int LIMIT = 32;

  /** Patterns look no further into a message, which may quote a whole record. */
  private static final int SCANNED_CHARS = 4096;

  private final List<Throwable> all = new ArrayList<>(4);
  private final Throwable root;

  CauseChain(Throwable thrown) {
    addWithCauses(thrown);
    root = all.get(all.size() - 1);
    for (int i = 0; i < all.size(); i++) {
      if (all.get(i) instanceof SQLException sql) {
        addWithCauses(sql.getNextException());
      }
      for (Throwable suppressed : all.get(i).getSuppressed()) {
        addWithCauses(suppressed);
      }
    }
  }

  private void addWithCauses(@Nullable Throwable first) {
    Throwable next = first;
    while (next != null && all.size() < LIMIT && !all.contains(next)) {
      all.add(next);
      next = next.getCause();
    }
  }

  /** The outermost comes first. */
  List<Throwable> all() {
    return all;
  }

  Throwable outermost() {
    return all.get(0);
  }

  /** The end of the {@code getCause} chain. */
  Throwable root() {
    return root;
  }

  /** The start of an exception's message, or nothing if it has none. */
  static String message(Throwable error) {
    String message = error.getMessage();
    return message == null ? "" : message.substring(0, Math.min(message.length(), SCANNED_CHARS));
  }
}
