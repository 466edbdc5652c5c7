package io.sidetrack.connect.verdict.classifier;

import io.sidetrack.connect.verdict.reader.CauseChain;
import io.sidetrack.connect.verdict.reader.ErrorReader;
import io.sidetrack.connect.verdict.reader.ErrorReaders;
import java.util.OptionalInt;

/**
 * Finds the index in a batch that an error points at. The index is only a hint, because the sink
 * may have written just a part of Sidetrack's batch, or have written it in another order.
 */
public final class FailedIndexHint {
  private FailedIndexHint() {}

  /** The first index below {@code batchSize} that an exception in the cause chain names. */
  public static OptionalInt findInCauseChain(Throwable error, int batchSize) {
    return new CauseChain(error)
        .all().stream()
            .flatMapToInt(cause -> indexNamedBy(cause).stream())
            .filter(index -> index >= 0 && index < batchSize)
            .findFirst();
  }

  private static OptionalInt indexNamedBy(Throwable error) {
    for (ErrorReader reader : ErrorReaders.ALL) {
      OptionalInt index = reader.findFailedIndex(error);
      if (index.isPresent()) {
        return index;
      }
    }
    return OptionalInt.empty();
  }
}
