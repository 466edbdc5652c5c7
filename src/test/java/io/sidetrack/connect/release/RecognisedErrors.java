package io.sidetrack.connect.release;

import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.verdict.ErrorContext;
import io.sidetrack.connect.verdict.SecretRedactor;
import io.sidetrack.connect.verdict.Stage;
import io.sidetrack.connect.verdict.classifier.ErrorClassifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The code, fingerprint and summary of each error that a release recognised. Users name codes and
 * fingerprints in rules and filters, and the fingerprint is a hash of the summary. Verdicts are
 * left out, because a later release may treat an error differently.
 *
 * <p>A row has seven columns: stage, kind, signal, message, code, fingerprint and summary. The
 * first four say which error to throw (see {@link SampleErrors}). They come from the golden file
 * and not from today's rules, so that a signal that was removed is still tried.
 */
final class RecognisedErrors {
  private RecognisedErrors() {}

  static List<String> describe(List<String> rows) throws ReflectiveOperationException {
    ErrorClassifier classifier =
        new ErrorClassifier(List.of(), new SecretRedactor(Map.of(), Set.of()), true);
    List<String> lines = new ArrayList<>();
    for (String row : rows) {
      List<String> given = List.of(row.split("\t", -1)).subList(0, 4);
      Throwable error = SampleErrors.create(given.get(1), given.get(2), given.get(3));
      ErrorContext errorContext =
          new ErrorContext(Stage.valueOf(given.get(0)), "com.example.Part", "orders", List.of());
      Failure failure = classifier.classify(error, errorContext).failure();
      lines.add(
          String.join(
              "\t",
              String.join("\t", given),
              failure.code(),
              failure.fingerprint(),
              failure.summary()));
    }
    return lines;
  }
}
