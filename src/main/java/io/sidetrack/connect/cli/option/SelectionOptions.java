package io.sidetrack.connect.cli.option;

import io.sidetrack.connect.cli.io.BadInputException;
import io.sidetrack.connect.expression.Expression;
import io.sidetrack.connect.expression.ExpressionException;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.triage.query.RecordFilter;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The arguments and options that select the records that a command acts on. */
public final class SelectionOptions {
  @Parameters(
      index = "0",
      arity = "0..1",
      paramLabel = "CONNECTOR",
      description = "The wrapped connector. It can be left out with --topic.")
  private @Nullable String firstArgument;

  @Parameters(index = "1..*", paramLabel = "ID", description = "Records, such as orders-0@42.")
  private List<String> idArguments = new ArrayList<>();

  @Option(
      names = "--id",
      paramLabel = "ID",
      split = ",",
      description = "The same as naming ids after the connector.")
  private List<String> idOptions = new ArrayList<>();

  @Option(
      names = "--cause",
      paramLabel = "FINGERPRINT",
      split = ",",
      description =
          "Records whose error has this fingerprint, as status shows it. The first digits are enough. With --state waiting, the records that wait behind them.")
  private List<String> causes = new ArrayList<>();

  @Option(
      names = "--state",
      paramLabel = "STATE",
      split = ",",
      description = "Records that are waiting, retrying or dead.")
  private List<OpenCase.State> states = new ArrayList<>();

  @Option(
      names = "--since",
      paramLabel = "TIME",
      converter = OptionConverters.ToInstant.class,
      description = "Records set aside since then: 2h, 2025-03-01 or 2025-03-01T14:00Z.")
  private @Nullable Instant since;

  @Option(
      names = "--where",
      paramLabel = "CEL",
      description =
          "Records for which this CEL condition is true. It can use key, value, headers, topic, partition, offset and error.")
  private @Nullable String where;

  @Option(
      names = "--topic",
      paramLabel = "DLQ",
      description =
          "Read every dead letter in this topic, whichever tool wrote it, instead of the open cases.")
  private @Nullable String topic;

  @Option(
      names = "--origin-topic",
      paramLabel = "TOPIC",
      description = "With --topic: the source topic of dead letters whose headers do not name one.")
  private @Nullable String originTopic;

  @Option(
      names = "--archived",
      description =
          "Read the dead letters that were archived at the case limit, instead of the open cases.")
  private boolean archived;

  public @Nullable String connector() {
    return firstArgumentIsId() ? null : firstArgument;
  }

  /** With {@code --topic} the connector may be left out, so the first argument may be an id. */
  private boolean firstArgumentIsId() {
    return topic != null && firstArgument != null && firstArgument.matches(".+-\\d+@\\d+");
  }

  public @Nullable String topic() {
    return topic;
  }

  public @Nullable String originTopic() {
    return originTopic;
  }

  public boolean archived() {
    return archived;
  }

  /** Whether the user gave ids or any option that narrows the selection. */
  public boolean hasCriteria() {
    return !ids().isEmpty()
        || !causes.isEmpty()
        || !states.isEmpty()
        || since != null
        || where != null;
  }

  /** Validates the options and builds the filter that they describe. No cluster is contacted. */
  public RecordFilter toFilter() {
    if (connector() == null && topic == null) {
      throw new BadInputException(
          "Name a connector, or a DLQ with --topic. 'sidetrack status' lists the connectors.");
    }
    if (archived && topic != null) {
      throw new BadInputException("Give --archived or --topic, not both.");
    }
    if (originTopic != null && topic == null) {
      throw new BadInputException("--origin-topic goes with --topic.");
    }
    causes.forEach(SelectionOptions::checkCause);
    return new RecordFilter(
        ids(),
        Set.copyOf(causes),
        Set.copyOf(states),
        since == null ? 0 : since.toEpochMilli(),
        compileWhere(),
        "");
  }

  private static void checkCause(String cause) {
    if (!isFingerprint(cause)) {
      throw new BadInputException(
          "--cause takes a fingerprint from 'sidetrack status', such as 3fa4c2d1, and not '%s'. For an error code, use --where \"error.code == '...'\"."
              .formatted(cause));
    }
  }

  /** Whether the text is a fingerprint, or the first digits of one. */
  public static boolean isFingerprint(String text) {
    return text.strip().matches("\\p{XDigit}{1,8}");
  }

  private @Nullable Expression compileWhere() {
    try {
      return where == null ? null : RecordFilter.compileCondition(where);
    } catch (ExpressionException e) {
      throw new BadInputException("--where is wrong at " + e.getMessage(), e);
    }
  }

  private Set<RecordAddress> ids() {
    return Stream.of(
            Stream.ofNullable(firstArgumentIsId() ? firstArgument : null),
            idArguments.stream(),
            idOptions.stream())
        .flatMap(ids -> ids)
        .map(SelectionOptions::parseId)
        .collect(Collectors.toSet());
  }

  public static RecordAddress parseId(String text) {
    try {
      return RecordAddress.parse(text.strip());
    } catch (IllegalArgumentException e) {
      throw new BadInputException(String.valueOf(e.getMessage()), e);
    }
  }
}
