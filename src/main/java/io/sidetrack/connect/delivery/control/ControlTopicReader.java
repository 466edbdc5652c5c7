package io.sidetrack.connect.delivery.control;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.port.StateStore;
import io.sidetrack.connect.delivery.port.StoreException;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.delivery.task.RetryingAsyncCall;
import io.sidetrack.connect.letter.journal.JournalEntry;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Reads the journal and the operators' requests, and passes each entry or request to its source
 * partition.
 */
public final class ControlTopicReader<R> {
  private static final Duration LOAD_WAIT = Duration.ofMillis(20);

  private final DeliveryContext context;
  private final BiConsumer<PartitionState<R>, StateStore.ReceivedRequest> requestHandler;
  private final Consumer<JournalEntry> entryHandler;
  private final Map<TopicPartition, PartitionState<R>> partitions;
  private final RetryingAsyncCall journal;
  private final RetryingAsyncCall requests;

  public ControlTopicReader(
      DeliveryContext context,
      BiConsumer<PartitionState<R>, StateStore.ReceivedRequest> requestHandler,
      Consumer<JournalEntry> entryHandler,
      Map<TopicPartition, PartitionState<R>> partitions) {
    this.context = context;
    this.requestHandler = requestHandler;
    this.entryHandler = entryHandler;
    this.partitions = partitions;
    this.journal = new RetryingAsyncCall(context);
    this.requests = new RetryingAsyncCall(context);
  }

  public void readJournalAndRequests() {
    boolean loading = false;
    boolean room = true;
    for (PartitionState<R> partition : partitions.values()) {
      loading |= partition.loading() || partition.awaitsRecheck();
      room &= !partition.owned() || !partition.writes().isFull();
    }
    readJournal(loading);
    if (room) {
      requests.run(context.store()::pollRequests).ifPresent(this::dispatchRequests);
    }
  }

  /** Reads the journal but not the requests, and waits a moment if the journal has nothing new. */
  void awaitJournal() {
    readJournal(true);
  }

  private void readJournal(boolean loading) {
    Duration wait = loading ? LOAD_WAIT : Duration.ZERO;
    for (JournalEntry entry :
        journal.run(() -> context.store().pollJournal(wait)).orElse(List.of())) {
      entryHandler.accept(entry);
    }
    if (loading && journal.storeError() == null) {
      context.wakeAt(0);
    }
  }

  private void dispatchRequests(List<StateStore.ReceivedRequest> received) {
    Set<PartitionState<R>> withRequests = new LinkedHashSet<>();
    for (StateStore.ReceivedRequest each : received) {
      PartitionState<R> partition =
          requireNonNull(partitions.get(each.request().failedRecord().origin().topicPartition()));
      if (partition.owned()) {
        requestHandler.accept(partition, each);
        withRequests.add(partition);
      }
      context.wakeAt(0);
    }
    // Save in the journal how far the requests have been read, before any request is carried out.
    // Otherwise a request could be carried out twice after a crash.
    withRequests.forEach(PartitionState::queueCheckpointIfChanged);
  }

  public @Nullable StoreException storeError() {
    return journal.storeError() == null ? requests.storeError() : journal.storeError();
  }
}
