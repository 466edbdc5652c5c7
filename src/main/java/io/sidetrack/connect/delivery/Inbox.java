package io.sidetrack.connect.delivery;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.letter.JournalEntry;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Hands each lane what others have written for it: journal entries and operators' requests. */
final class Inbox<R> {
  private static final Duration LOAD_WAIT = Duration.ofMillis(20);

  private final Context context;
  private final Desk desk;
  private final Map<TopicPartition, Lane<R>> lanes;
  private final StoreCall journal;
  private final StoreCall requests;

  Inbox(Context context, Desk desk, Map<TopicPartition, Lane<R>> lanes) {
    this.context = context;
    this.desk = desk;
    this.lanes = lanes;
    this.journal = new StoreCall(context);
    this.requests = new StoreCall(context);
  }

  void read() {
    boolean loading = false;
    boolean room = true;
    for (Lane<R> lane : lanes.values()) {
      loading |= lane.loading() || lane.doubted();
      room &= !lane.owned() || !lane.outbox.isFull();
    }
    readJournal(loading);
    if (room) {
      requests.run(context.store::pollRequests).ifPresent(this::receive);
    }
  }

  /** Reads the journal alone, and waits a moment if it has nothing new. */
  void awaitJournal() {
    readJournal(true);
  }

  private void readJournal(boolean loading) {
    Duration wait = loading ? LOAD_WAIT : Duration.ZERO;
    for (JournalEntry entry :
        journal.run(() -> context.store.pollJournal(wait)).orElse(List.of())) {
      requireNonNull(lanes.get(entry.source())).read(entry);
    }
    if (loading && journal.trouble() == null) {
      context.wakeAt(0);
    }
  }

  private void receive(List<Store.Asked> received) {
    Set<Lane<R>> asked = new LinkedHashSet<>();
    for (Store.Asked each : received) {
      Lane<R> lane = requireNonNull(lanes.get(each.request().letter().origin().topicPartition()));
      if (lane.owned()) {
        desk.receive(lane, each);
        asked.add(lane);
      }
      context.wakeAt(0);
    }
    // The position goes ahead of whatever the requests lead to, so that none is carried out twice.
    asked.forEach(Lane::checkpoint);
  }

  @Nullable StoreException trouble() {
    return journal.trouble() == null ? requests.trouble() : journal.trouble();
  }
}
