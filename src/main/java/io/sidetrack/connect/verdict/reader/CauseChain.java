package io.sidetrack.connect.verdict.reader;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An exception with its causes, its suppressed exceptions and JDBC's next exceptions. */
public final class CauseChain {
  /** A driver may chain one exception for each row of a batch, so the chain is cut off. */
  private static final int MAX_EXCEPTIONS = 32;

  /** A message may quote a whole record, so patterns search only its start. */
  private static final int SCANNED_CHARS = 4096;

  private final List<Throwable> all = new ArrayList<>(4);
  private final Throwable root;

  public CauseChain(Throwable thrown) {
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
    while (next != null && all.size() < MAX_EXCEPTIONS && !all.contains(next)) {
      all.add(next);
      next = next.getCause();
    }
  }

  /** Every exception of the chain, with the outermost first. */
  public List<Throwable> all() {
    return all;
  }

  public Throwable outermost() {
    return all.get(0);
  }

  /** The end of the {@code getCause} chain. */
  public Throwable root() {
    return root;
  }

  /** The start of an exception's message, or an empty string if it has no message. */
  public static String truncatedMessageOf(Throwable error) {
    String message = error.getMessage();
    return message == null ? "" : message.substring(0, Math.min(message.length(), SCANNED_CHARS));
  }
}
