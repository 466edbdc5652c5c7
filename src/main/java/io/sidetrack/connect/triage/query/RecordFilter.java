package io.sidetrack.connect.triage.query;

import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.expression.Expression;
import io.sidetrack.connect.expression.ExpressionException;
import io.sidetrack.connect.expression.RecordVariables;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * Which records a command is about. A record must meet every criterion that is set; an empty set or
 * text, a time of 0 and a null expression match every record.
 *
 * @param causes fingerprints, or their first digits. If {@code states} names waiting cases, these
 *     also match by the cause that they wait behind.
 * @param states the case states to match. A record with no case counts as dead.
 * @param since matches records set aside at or after this time, in epoch milliseconds
 * @param where a CEL condition
 * @param text searched for in the id, key, value, headers and error, ignoring case and layout. A
 *     whole id does not match a longer one.
 */
public record RecordFilter(
    Set<RecordAddress> ids,
    Set<String> causes,
    Set<OpenCase.State> states,
    long since,
    @Nullable Expression where,
    String text) {

  public static final RecordFilter ALL =
      new RecordFilter(Set.of(), Set.of(), Set.of(), 0, null, "");

  private static final Pattern ID = Pattern.compile("[\\w.-]+-\\d{1,9}@\\d{1,18}");
  private static final Failure NO_FAILURE = new Failure("", "", "", "", "", "", "", "", "");

  public RecordFilter {
    ids = Set.copyOf(ids);
    causes = causes.stream().map(RecordFilter::normalize).collect(Collectors.toUnmodifiableSet());
    states = Set.copyOf(states);
    text = SearchText.normalizeSearch(text);
  }

  /**
   * Compiles a condition that a person has just typed.
   *
   * @throws ExpressionException if the condition is invalid, or reads a field that does not exist
   *     in the CEL variable {@code error}
   */
  public static Expression compileCondition(String source) {
    Expression condition = Expression.compileCondition(source);
    condition.rejectUnknownErrorFields(NO_FAILURE.expressionFields().keySet());
    return condition;
  }

  /**
   * Returns a message for each place where the condition reads a field that does not exist in the
   * CEL variable {@code error}.
   */
  public List<String> unknownErrorFields() {
    return where == null
        ? List.of()
        : where.describeUnknownErrorFields(NO_FAILURE.expressionFields().keySet());
  }

  private static String normalize(String text) {
    return text.strip().toLowerCase(Locale.ROOT);
  }

  public RecordFilter withIds(Set<RecordAddress> ids) {
    return new RecordFilter(ids, causes, states, since, where, text);
  }

  public RecordFilter withCauses(Set<String> causes) {
    return new RecordFilter(ids, causes, states, since, where, text);
  }

  public RecordFilter withStates(Set<OpenCase.State> states) {
    return new RecordFilter(ids, causes, states, since, where, text);
  }

  public RecordFilter withWhere(@Nullable Expression where) {
    return new RecordFilter(ids, causes, states, since, where, text);
  }

  public RecordFilter withText(String text) {
    return new RecordFilter(ids, causes, states, since, where, text);
  }

  /** Whether the filter needs the records' bytes, so that the journal alone cannot answer it. */
  public boolean needsBytes() {
    return where != null || !text.isEmpty();
  }

  /** Whether the case meets the criteria that need no bytes: id, cause, state and time. */
  boolean matchesJournalFields(CaseSummary c, BlockingCauses blocking) {
    return matchesFields(c.id(), c.state(), c.entry().since())
        && matchesCause(c.entry().fingerprint(), blocking.causeBlocking(c));
  }

  /**
   * Whether waiting cases match by the cause that they wait behind. They must be asked for, so that
   * a discard of a cause does not take the good records behind it.
   */
  boolean includesCasesBehindCause() {
    return !causes.isEmpty() && states.contains(OpenCase.State.WAITING);
  }

  /** Whether the text has the form of a record's id. */
  public static boolean isId(String text) {
    return ID.matcher(text).matches();
  }

  boolean matchesAllButExpression(
      StoredRecord stored, RecordCodecs codecs, BlockingCauses blocking) {
    OpenCase.State state =
        stored.openCase() == null ? OpenCase.State.DEAD : stored.openCase().state();
    return matchesFields(stored.id(), state, stored.setAsideAt())
        && matchesCause(stored.fingerprint(), blocking.causeBlocking(stored.openCase()))
        && (stored.copyStatus() != StoredRecord.CopyStatus.GONE || where == null)
        && (text.isEmpty() || matchesText(stored, codecs));
  }

  private boolean matchesFields(RecordAddress id, OpenCase.State state, long setAsideAt) {
    return (ids.isEmpty() || ids.contains(id))
        && (states.isEmpty() || states.contains(state))
        && setAsideAt >= since;
  }

  private boolean matchesCause(@Nullable String own, @Nullable String blocking) {
    return causes.isEmpty() || isAmongCauses(own) || isAmongCauses(blocking);
  }

  private boolean isAmongCauses(@Nullable String fingerprint) {
    return fingerprint != null && causes.stream().anyMatch(fingerprint::startsWith);
  }

  private boolean matchesText(StoredRecord stored, RecordCodecs codecs) {
    String id = normalize(stored.id().toString());
    return (isId(text) ? id.equals(text) : id.contains(text))
        || searchableTexts(stored, codecs)
            .anyMatch(each -> SearchText.normalize(each).contains(text));
  }

  private static Stream<String> searchableTexts(StoredRecord stored, RecordCodecs codecs) {
    Failure failure = stored.failedRecord().failure();
    List<String> texts = new ArrayList<>();
    if (failure != null) {
      texts.addAll(
          List.of(
              failure.fingerprint(),
              failure.code(),
              failure.summary(),
              failure.rootCause(),
              failure.message()));
    }
    for (Header header : stored.record().bytes().headers()) {
      byte[] value = header.value();
      texts.add(
          header.key()
              + "="
              + (value == null ? "null" : new String(value, StandardCharsets.UTF_8)));
    }
    return Stream.concat(
        texts.stream(),
        Stream.of(codecs.keyCodec(), codecs.valueCodec())
            .map(part -> part.decodeForDisplay(stored.record()).text()));
  }

  /**
   * The variables of the condition. {@code error} has the same fields as in a verdict rule, as far
   * as the record's headers have kept them.
   */
  static RecordVariables bindingsOf(StoredRecord stored, RecordCodecs codecs) {
    RawRecord record = stored.record();
    Failure failure = requireNonNullElse(stored.failedRecord().failure(), NO_FAILURE);
    RecordAddress origin = record.origin();
    RecordVariables position =
        stored.parsed().originKnown()
            ? RecordVariables.EMPTY.withPosition(origin.partition(), origin.offset())
            : RecordVariables.EMPTY;
    return position
        .withTopic(origin.topic())
        .withKey(() -> codecs.keyCodec().decode(record).value())
        .withValue(() -> codecs.valueCodec().decode(record).value())
        .withHeaders(record.bytes().headers())
        .withError(failure.expressionFields());
  }
}
