package io.sidetrack.connect.verdict.reader;

import io.sidetrack.connect.verdict.rule.SignalTable;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** The list of all error readers, and the table of the signals that they declare. */
public final class ErrorReaders {
  /**
   * Where several readers could answer, the first one does. So a reader of a particular target must
   * come before {@link HttpErrorReader}, which reads a status from any exception that has one.
   */
  public static final List<ErrorReader> ALL =
      List.of(
          new PostgresErrorReader(),
          new JdbcErrorReader(),
          new AivenJdbcErrorReader(),
          new MongoErrorReader(),
          new SidetrackErrorReader(),
          new IcebergErrorReader(),
          new AwsErrorReader(),
          new ElasticsearchErrorReader(),
          new SearchSinkErrorReader(),
          new ConfluentS3ErrorReader(),
          new SnowflakeErrorReader(),
          new ClickHouseErrorReader(),
          new HttpErrorReader(),
          new NetworkErrorReader(),
          new PluginErrorReader());

  public static final SignalTable SIGNALS = buildRuleTable();

  private ErrorReaders() {}

  private static SignalTable buildRuleTable() {
    SignalTable table = new SignalTable();
    ALL.forEach(reader -> reader.registerErrorCodes(table));
    return table;
  }

  /** Asks the readers in order until one of them has an answer. */
  public static <T> Optional<T> firstAnswer(Function<ErrorReader, Optional<T>> question) {
    for (ErrorReader reader : ALL) {
      Optional<T> answer = question.apply(reader);
      if (answer.isPresent()) {
        return answer;
      }
    }
    return Optional.empty();
  }
}
