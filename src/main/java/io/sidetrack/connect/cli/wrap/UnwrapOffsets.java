package io.sidetrack.connect.cli.wrap;

import static java.util.Comparator.comparing;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.rest.ConnectRestClient;
import io.sidetrack.connect.text.CommaLists;
import io.sidetrack.connect.triage.query.CaseSummary;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.apache.kafka.common.TopicPartition;

/**
 * The offsets from which the plain sink must start after unwrapping, so that it reads every record
 * that is still retrying or waiting. This is for the confirmed mode: see {@link BufferedOffsets}.
 *
 * <p>The REST request that sets these offsets also lists the committed offset of each partition
 * that has no open case. This matters if the request was printed while the connector was still
 * running. Applying it then rewinds those partitions too, so it may repeat records, but it never
 * skips a record that was set aside in the meantime.
 */
public final class UnwrapOffsets implements PlainSinkOffsets {
  private static final int IDS_SHOWN = 5;

  private final Map<TopicPartition, Long> committed;
  private final SortedMap<TopicPartition, Long> offsets =
      new TreeMap<>(comparing(TopicPartition::topic).thenComparing(TopicPartition::partition));
  private final List<RecordAddress> reachable = new ArrayList<>();
  private final List<RecordAddress> unreachable = new ArrayList<>();
  private final List<RecordAddress> deadReadAgain = new ArrayList<>();
  private final List<RecordAddress> deadNotReadAgain = new ArrayList<>();

  /**
   * Works out the offsets.
   *
   * @param committed the consumer group's committed offsets. The caller must read them before it
   *     reads {@code cases}, so that {@code cases} includes every record that was set aside below
   *     these offsets. That order works because a case is written to the journal before its offset
   *     is committed.
   * @param earliest the first offset that each source partition still has
   */
  public UnwrapOffsets(
      Map<TopicPartition, Long> committed,
      List<CaseSummary> cases,
      Map<TopicPartition, Long> earliest) {
    this(committed, cases, earliest, UnwrapOffsets::isRetryingOrWaiting);
  }

  /** Like the other constructor, but rewinds to the cases that the predicate accepts. */
  public UnwrapOffsets(
      Map<TopicPartition, Long> committed,
      List<CaseSummary> cases,
      Map<TopicPartition, Long> earliest,
      Predicate<CaseSummary> toReadAgain) {
    this.committed = committed;
    offsets.putAll(committed);
    for (CaseSummary open : cases) {
      long offset = open.id().offset();
      if (!toReadAgain.test(open)) {
        continue;
      }
      if (open.openedByReplay() || offset < earliest.getOrDefault(open.source(), Long.MAX_VALUE)) {
        unreachable.add(open.id());
      } else {
        reachable.add(open.id());
        offsets.merge(open.source(), offset, Math::min);
      }
    }
    for (CaseSummary open : cases) {
      if (open.state() == OpenCase.State.DEAD) {
        boolean readAgain = open.id().offset() >= offsets.getOrDefault(open.source(), 0L);
        (readAgain && !open.openedByReplay() ? deadReadAgain : deadNotReadAgain).add(open.id());
      }
    }
  }

  public static boolean isRetryingOrWaiting(CaseSummary open) {
    return open.state() != OpenCase.State.DEAD;
  }

  @Override
  public Map<String, Object> requestBody() {
    return ConnectRestClient.offsetsRequest(offsets);
  }

  @Override
  public Map<TopicPartition, Long> changes() {
    Map<TopicPartition, Long> rewinds = new LinkedHashMap<>(offsets);
    rewinds.entrySet().removeAll(committed.entrySet());
    return rewinds;
  }

  /** Whether the plain sink will read every record that is retrying or waiting. */
  boolean coversAllRetryingAndWaiting() {
    return unreachable.isEmpty();
  }

  @Override
  public Optional<String> obstacle() {
    return coversAllRetryingAndWaiting()
        ? Optional.empty()
        : Optional.of(
            "Only Sidetrack's topics hold these records, so the plain sink would never get them: %s. Wait until they are delivered, or export and discard them."
                .formatted(listIds(unreachable)));
  }

  @Override
  public List<String> notes() {
    List<String> notes = new ArrayList<>();
    if (offsets.isEmpty()) {
      notes.add("The connector has committed no offsets, so there is no request to send.");
    } else if (!reachable.isEmpty()) {
      notes.add(
          "Rewinds to the records still retrying or waiting: %s. Up to %d offsets are read again."
              .formatted(listIds(reachable), offsetsReadAgain()));
    } else if (coversAllRetryingAndWaiting()) {
      notes.add("No record is retrying or waiting, so the offsets stay where they are.");
    }
    if (!deadReadAgain.isEmpty()) {
      notes.add(
          "Warning: the plain sink will meet these dead letters again, and may stop at them: %s."
              .formatted(listIds(deadReadAgain)));
    }
    if (!deadNotReadAgain.isEmpty()) {
      notes.add(
          "These dead letters stay in the DLQ, and the plain sink will not see them: %s."
              .formatted(listIds(deadNotReadAgain)));
    }
    if (!coversAllRetryingAndWaiting()) {
      notes.add(
          ("Warning: no rewind reaches these records, since only Sidetrack's topics hold them: %s."
                  + " Wait until they are delivered, or save them with 'sidetrack export'.")
              .formatted(listIds(unreachable)));
    }
    return notes;
  }

  private long offsetsReadAgain() {
    return offsets.entrySet().stream()
        .mapToLong(to -> committed.getOrDefault(to.getKey(), to.getValue()) - to.getValue())
        .sum();
  }

  private static String listIds(List<RecordAddress> ids) {
    return CommaLists.joinFirst(IDS_SHOWN, ids);
  }
}
