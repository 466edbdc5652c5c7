package io.sidetrack.connect.verdict.classifier;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.sidetrack.connect.format.AvroBytes;
import io.sidetrack.connect.format.RegistryDouble.Reply;
import io.sidetrack.connect.format.WithRegistry;
import io.sidetrack.connect.testplugins.ConfluentLikeConverter;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.ErrorContext;
import io.sidetrack.connect.verdict.Stage;
import io.sidetrack.connect.verdict.Verdict;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.storage.Converter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What fails in front of the registry is an outage, whichever converter meets it. */
class RegistryClientVerdictsTest extends WithRegistry {
  private final Map<String, String> oauth =
      settings(
          "bearer.auth.credentials.source=OAUTHBEARER",
          "bearer.auth.issuer.endpoint.url=" + registry.url() + "/token",
          "bearer.auth.client.id=id",
          "bearer.auth.client.secret=secret");

  /** Sidetrack's own client, Confluent's converter, and that converter under an alias. */
  private List<Converter> converters(Map<String, String> settings, String nextFormat) {
    Converter own = converter();
    Map<String, String> ownSettings = settings("formats=avro," + nextFormat);
    ownSettings.putAll(settings);
    own.configure(ownSettings, false);
    Converter confluent = new ConfluentLikeConverter();
    confluent.configure(settings, false);
    Converter alias = converter();
    Map<String, String> aliasSettings =
        settings(
            "formats=other," + nextFormat,
            "formats.other.type=" + ConfluentLikeConverter.class.getName());
    settings.forEach((key, value) -> aliasSettings.put("formats.other." + key, value));
    alias.configure(aliasSettings, false);
    return List.of(own, confluent, alias);
  }

  private static ClassifiedError classify(Converter converter, byte[] value) {
    Throwable error = catchThrowable(() -> converter.toConnectData(TOPIC, value));
    assertThat(error).as("a later format must not have taken the record").isNotNull();
    return Errors.CLASSIFIER.classify(error, Errors.at(Stage.VALUE_CONVERTER));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          404 | <html>Not Found</html>
          404 | ''
          404 | {"message":"no Route matched"}
          404 | {"error_code":404}
          404 | {"error_code":0}
          200 | <html>Log in</html>
          302 | ''
          400 | <html>Plain HTTP was sent to an HTTPS port</html>
          405 | ''
          422 | ''
          """)
  void anAnswerOfAProxyIsAHold(int status, String body) {
    byte[] order = order();
    registry.intercept(request -> new Reply(status, body));

    assertThat(converters(settings(), "bytes"))
        .map(converter -> classify(converter, order).verdict())
        .containsOnly(Verdict.HOLD);
  }

  @ParameterizedTest
  @ValueSource(ints = {400, 401, 404, 503})
  void noRecordCanCauseATokenIssuersFailure(int status) {
    byte[] order = order();
    registry.intercept(request -> request.path().equals("/token") ? new Reply(status, "{}") : null);

    for (Converter converter : converters(oauth, "bytes")) {
      assertThat(classify(converter, order))
          .extracting(ClassifiedError::verdict, ClassifiedError::ambiguity)
          .containsExactly(Verdict.HOLD, Ambiguity.NONE);
    }
  }

  @Test
  void theRegistrysOwn404AndDamagedBytesAreBadRecords() {
    byte[] cutShort = AvroBytes.frame(registry.register("orders-value", ORDER), new byte[0]);

    for (byte[] value : List.of(AvroBytes.frame(99, new byte[] {2}), cutShort)) {
      assertThat(converters(settings(), "json"))
          .map(converter -> classify(converter, value).verdict())
          .containsOnly(Verdict.DEAD_LETTER);
    }
  }

  /** Such errors come in floods, and reading a stack trace for each would slow the flood. */
  @Test
  void noStackTraceIsReadForAParserErrorOfKafkasOwnConverter() {
    AtomicInteger reads = new AtomicInteger();
    IOException parserError =
        new IOException("Unexpected character") {
          @Override
          public StackTraceElement[] getStackTrace() {
            reads.incrementAndGet();
            return super.getStackTrace();
          }
        };
    ErrorContext context =
        new ErrorContext(Stage.VALUE_CONVERTER, JsonConverter.class.getName(), TOPIC, List.of());

    ClassifiedError classified =
        Errors.CLASSIFIER.classify(new DataException("Not JSON", parserError), context);

    assertThat(classified.verdict()).isEqualTo(Verdict.DEAD_LETTER);
    assertThat(reads).hasValue(0);
  }
}
