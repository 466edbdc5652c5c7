package io.sidetrack.connect.triage.query;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JournalStateTest {
  private static final TopicPartition FIRST = new TopicPartition("orders", 0);
  private static final TopicPartition SECOND = new TopicPartition("orders", 1);

  private final JournalState state = new JournalState();

  private static OpenCase open(
      long offset, OpenCase.State state, long key, long since, String cause) {
    RecordAddress at = new RecordAddress("dlq", 0, offset);
    return new OpenCase(offset, state, key, at, since, 0, cause, false, false, false, null, null);
  }

  private void put(TopicPartition source, OpenCase open) {
    state.apply(new JournalEntry.CaseEntry(source, 5, open.offset(), open), 0);
  }

  @Test
  void aFormerOwnersEntryIsVoid() {
    put(FIRST, open(1, OpenCase.State.DEAD, 7, 1, "a"));
    state.apply(new JournalEntry.CaseEntry(FIRST, 4, 1, null), 0);

    assertThat(state.casesOldestFirst()).hasSize(1);
  }

  @Test
  void offsetOrderWinsOverAClockThatWentBack() {
    put(FIRST, open(1, OpenCase.State.DEAD, 7, 300, "a"));
    put(FIRST, open(2, OpenCase.State.DEAD, 7, 100, "a"));
    put(SECOND, open(9, OpenCase.State.DEAD, 7, 200, "a"));

    assertThat(state.casesOldestFirst())
        .map(c -> c.id().toString())
        .containsExactly("orders-1@9", "orders-0@1", "orders-0@2");
  }

  @Test
  void anAdoptedLetterIsFoundByItsOrigin() {
    long slot = JournalEntry.CaseEntry.REPLAY_SLOT_BASE + 3;
    state.apply(
        new JournalEntry.CaseEntry(FIRST, 5, slot, open(1, OpenCase.State.DEAD, 7, 1, "a")), 0);
    assertThat(state.findCases(new RecordAddress(FIRST, 1)))
        .map(CaseSummary::slot)
        .containsExactly(slot);

    state.apply(new JournalEntry.CaseEntry(FIRST, 5, slot, null), 0);
    assertThat(state.findCases(new RecordAddress(FIRST, 1))).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"strict, 2, 0", "key, 0, 2"})
  void waitingRecordsCountForTheCaseThatBlocksThem(String ordering, long dead, long retrying) {
    put(FIRST, open(1, OpenCase.State.DEAD, 7, 1, "a"));
    put(FIRST, open(2, OpenCase.State.RETRYING, 7, 2, "b"));
    put(FIRST, open(3, OpenCase.State.WAITING, 7, 3, null));
    put(FIRST, open(4, OpenCase.State.WAITING, 7, 4, null));
    put(SECOND, open(1, OpenCase.State.WAITING, 7, 5, null));

    assertThat(CaseCounts.of(state.casesOldestFirst(), ordering).causes())
        .map(ConnectorStatus.Cause::behind)
        .containsExactly(dead, retrying);
    assertThat(selected("a", ordering, OpenCase.State.WAITING)).isEqualTo(dead);
    assertThat(selected("b", ordering, OpenCase.State.WAITING)).isEqualTo(retrying);
    assertThat(selected("a", ordering) + selected("b", ordering)).isEqualTo(2);
  }

  private long selected(String cause, String ordering, OpenCase.State... states) {
    RecordFilter filter = RecordFilter.ALL.withCauses(Set.of(cause)).withStates(Set.of(states));
    return new FilterEvaluator(filter, new RecordCodecs(Map.of(), Map.of()))
        .selectCandidates(state.casesOldestFirst(), ordering)
        .size();
  }
}
