package io.sidetrack.connect.verdict.reader;

import io.sidetrack.connect.verdict.rule.DisguisedOutage;
import io.sidetrack.connect.verdict.rule.ErrorSignal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a reader has made of an error that no code, class or phrase identifies: see {@link
 * ErrorReader#inferFromWording}.
 *
 * @param signals what the error would have shown if the sink had passed the target's code on
 * @param detail the end of the summary, which holds no value from a record. It may be empty.
 * @param outage the outage that the wording shows, whatever rule the signals select, or null
 */
public record InferredError(
    List<ErrorSignal> signals, String detail, @Nullable DisguisedOutage outage) {
  static InferredError of(ErrorSignal signal, String detail) {
    return new InferredError(List.of(signal), detail, null);
  }
}
