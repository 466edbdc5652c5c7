package io.sidetrack.connect.transforms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.verdict.ErrorContext;
import io.sidetrack.connect.verdict.SecretRedactor;
import io.sidetrack.connect.verdict.Stage;
import io.sidetrack.connect.verdict.classifier.ErrorClassifier;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The summary of an {@code unfit} error names the method and line that threw it, so an edit of the
 * transform could change a fingerprint that users know. The values here are those of release 0.1.0.
 */
class DescribeFailureFingerprintTest {
  private final DescribeFailure<SinkRecord> transform = new DescribeFailure<>();
  private final ErrorClassifier classifier =
      new ErrorClassifier(List.of(), new SecretRedactor(Map.of(), Set.of()), true);

  @ParameterizedTest
  @ValueSource(strings = {"key", "value", "header"})
  void aPartThatIsNotBytesKeepsItsFingerprint(String part) {
    SinkRecord record =
        new SinkRecord(
            "dlq",
            0,
            null,
            part.equals("key") ? "text" : null,
            null,
            part.equals("value") ? "text" : null,
            7);
    if (part.equals("header")) {
      record.headers().addString("name", "text");
    }
    ErrorContext context =
        new ErrorContext(
            Stage.TRANSFORMATION, DescribeFailure.class.getName(), "dlq", List.of(record));

    Failure failure =
        classifier.classify(catchThrowable(() -> transform.apply(record)), context).failure();

    assertThat(failure.code()).isEqualTo("unfit");
    assertThat(failure.summary())
        .isEqualTo(
            "The record's shape or values were refused: DataException in DescribeFailure.bytes:85");
    assertThat(failure.fingerprint()).isEqualTo("cb148517");
  }
}
