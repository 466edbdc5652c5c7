package io.sidetrack.connect.triage;

import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.expression.Expression;
import io.sidetrack.connect.expression.Scope;
import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Failure;
import io.sidetrack.connect.letter.OpenCase;
import io.sidetrack.connect.letter.RawRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * Which records are wanted. Every part that is set must hold.
 *
 * @param causes fingerprints, or their first digits
 * @param states a letter with no case counts as dead
 * @param since set aside at or after this time, in epoch milliseconds
 * @param text found in the id, key, value, headers or error, in any letter case
 */
public record Filter(
    Set<Address> ids,
    Set<String> causes,
    Set<OpenCase.State> states,
    long since,
    @Nullable Expression where,
    String text) {

  public static final Filter ALL = new Filter(Set.of(), Set.of(), Set.of(), 0, null, "");

  private static final Failure NO_FAILURE = new Failure("", "", "", "", "", "", "", "", "");

  public Filter {
    ids = Set.copyOf(ids);
    causes = causes.stream().map(Filter::normalize).collect(Collectors.toUnmodifiableSet());
    states = Set.copyOf(states);
    text = normalize(text);
  }

  /**
   * Compiles a condition that a person has just typed.
   *
   * @throws ExpressionException if it is wrong, or reads a field that {@code error} never has
   */
  public static Expression compileCondition(String source) {
    Expression condition = Expression.compileCondition(source);
    condition.requireErrorFields(NO_FAILURE.expressionFields().keySet());
    return condition;
  }

  /** A sentence for each read by {@code where} of a field that {@code error} never has. */
  public List<String> unknownErrorFields() {
    return where == null
        ? List.of()
        : where.unknownErrorFields(NO_FAILURE.expressionFields().keySet());
  }

  private static String normalize(String text) {
    return text.strip().toLowerCase(Locale.ROOT);
  }

  public Filter withIds(Set<Address> ids) {
    return new Filter(ids, causes, states, since, where, text);
  }

  public Filter withCauses(Set<String> causes) {
    return new Filter(ids, causes, states, since, where, text);
  }

  public Filter withStates(Set<OpenCase.State> states) {
    return new Filter(ids, causes, states, since, where, text);
  }

  public Filter withWhere(@Nullable Expression where) {
    return new Filter(ids, causes, states, since, where, text);
  }

  public Filter withText(String text) {
    return new Filter(ids, causes, states, since, where, text);
  }

  /** Whether the journal alone cannot answer it. */
  public boolean needsBytes() {
    return where != null || !text.isEmpty();
  }

  /** Whether the parts that need no bytes hold. */
  public boolean matchesJournalFields(Case c) {
    return matchesFields(c.id(), c.entry().fingerprint(), c.state(), c.entry().since());
  }

  /**
   * Whether every part holds.
   *
   * @throws ExpressionException if {@code where} has no answer for this record
   * @throws RetriableException if it needs a schema registry that is out of reach
   */
  public boolean matches(Item stored, Codecs codecs) {
    return matchesAllButExpression(stored, codecs) && matchesExpression(stored, codecs);
  }

  /** Whether the expression holds. */
  boolean matchesExpression(Item stored, Codecs codecs) {
    return where == null || where.test(bindingsOf(stored, codecs));
  }

  /** Whether every part but the expression holds. */
  boolean matchesAllButExpression(Item stored, Codecs codecs) {
    OpenCase.State state =
        stored.openCase() == null ? OpenCase.State.DEAD : stored.openCase().state();
    return matchesFields(stored.id(), stored.fingerprint(), state, stored.since())
        && (stored.copyStatus() != Item.Copy.GONE || where == null)
        && (text.isEmpty()
            || searchableTexts(stored, codecs).anyMatch(each -> normalize(each).contains(text)));
  }

  private boolean matchesFields(
      Address id, @Nullable String cause, OpenCase.State state, long began) {
    return (ids.isEmpty() || ids.contains(id))
        && (causes.isEmpty() || (cause != null && causes.stream().anyMatch(cause::startsWith)))
        && (states.isEmpty() || states.contains(state))
        && began >= since;
  }

  private static Stream<String> searchableTexts(Item stored, Codecs codecs) {
    Failure failure = stored.failedRecord().failure();
    List<String> texts = new ArrayList<>();
    texts.add(stored.id().toString());
    if (failure != null) {
      texts.addAll(
          List.of(failure.fingerprint(), failure.code(), failure.rootCause(), failure.message()));
    }
    for (Header header : stored.record().bytes().headers()) {
      texts.add(header.key() + "=" + stored.record().bytes().lastHeaderText(header.key()));
    }
    return Stream.concat(
        texts.stream(),
        Stream.of(codecs.key(), codecs.value()).map(part -> part.display(stored.record()).text()));
  }

  /** The error has the fields that a verdict's rule sees, as far as a letter keeps them. */
  private static Scope bindingsOf(Item stored, Codecs codecs) {
    RawRecord record = stored.record();
    Failure failure = requireNonNullElse(stored.failedRecord().failure(), NO_FAILURE);
    Address origin = record.origin();
    Scope position =
        stored.parsed().originKnown()
            ? Scope.EMPTY.withPosition(origin.partition(), origin.offset())
            : Scope.EMPTY;
    return position
        .withTopic(origin.topic())
        .withKey(() -> codecs.key().decode(record).value())
        .withValue(() -> codecs.value().decode(record).value())
        .withHeaders(record.bytes().headers())
        .withError(failure.expressionFields());
  }
}
