package io.sidetrack.connect.delivery.task;

import io.sidetrack.connect.delivery.port.StateStore;
import io.sidetrack.connect.delivery.port.StoreException;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.JournalEntry;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * The queue of writes to Sidetrack's topics. The cases in memory already reflect these writes, and
 * Kafka does not yet.
 *
 * <p>Writes are sent in batches, and each batch in an order that is safe for a crash at any point:
 *
 * <pre>
 * failed records, then events, then journal entries in the order in which they were queued
 * </pre>
 *
 * <p>A crash can thus leave a failed record or an event that no journal entry refers to, which is a
 * duplicate. It never leaves an entry whose record was not written, which would be a loss. Delivery
 * need not wait for these writes, because a source offset is committed only after its checkpoint,
 * and the checkpoint is queued behind them.
 */
public final class PendingWrites {
  private final DeliveryContext context;
  private final RetryingAsyncCall call;
  private Batch filling = new Batch();
  private @Nullable Batch sending;

  public PendingWrites(DeliveryContext context) {
    this.context = context;
    this.call = new RetryingAsyncCall(context);
  }

  public void addFailedRecord(StateStore.OutgoingRecord outgoing, Consumer<RecordAddress> written) {
    filling
        .recordsByTopic
        .computeIfAbsent(outgoing.retryTopic(), topic -> new TopicRecords())
        .add(outgoing, written);
    filling.bytes += outgoing.failedRecord().record().bytes().size();
  }

  /**
   * Queues an event. It is built only after the failed records before it are written, so that it
   * can hold their addresses.
   */
  public void addEvent(Supplier<Event> event) {
    filling.events.add(event);
  }

  /**
   * Queues a journal entry. It is built only after the failed records before it are written, so
   * that it can hold their addresses.
   */
  public void addJournalEntry(Supplier<JournalEntry> entry) {
    filling.entries.add(entry);
  }

  /** Runs the action once everything that is queued so far is durable. */
  public void onceDurable(Runnable action) {
    filling.actions.add(action);
  }

  public boolean isEmpty() {
    return sending == null && filling.isEmpty();
  }

  /**
   * Whether a whole batch is queued. Callers then stop delivering, which bounds the memory used.
   */
  public boolean isFull() {
    return Math.max(filling.entries.size(), filling.events.size())
            >= context.config().maxBatchRecords()
        || filling.bytes >= context.config().maxBatchBytes();
  }

  public @Nullable StoreException storeError() {
    return call.storeError();
  }

  /** Moves the writes on as far as it can without waiting. */
  public void sendWithoutWaiting() {
    while (!isEmpty()) {
      if (sending == null) {
        sending = filling;
        filling = new Batch();
      }
      if (!sendFailedRecords(sending) || !sendEvents(sending) || !sendEntries(sending)) {
        return;
      }
      sending.actions.forEach(Runnable::run);
      sending = null;
      context.wakeAt(0);
    }
  }

  /**
   * Sends all these queues concurrently, and waits until each is empty or has failed, or until the
   * deadline.
   */
  public static void drain(List<PendingWrites> allWrites, long deadline) {
    allWrites.forEach(PendingWrites::sendWithoutWaiting);
    for (boolean moved = true; moved; ) {
      moved = false;
      for (PendingWrites writes : allWrites) {
        if (writes.call.await(deadline)) {
          writes.sendWithoutWaiting();
          moved = true;
        }
      }
    }
  }

  /**
   * Writes the failed records to one topic at a time. That way, if one topic refuses its records,
   * the next attempt does not write the other topics' records a second time.
   */
  private boolean sendFailedRecords(Batch batch) {
    while (!batch.recordsByTopic.isEmpty()) {
      TopicRecords topicRecords = batch.recordsByTopic.firstEntry().getValue();
      TopicPartition source = topicRecords.records.get(0).failedRecord().origin().topicPartition();
      Optional<List<RecordAddress>> addresses =
          call.startOrPoll(() -> context.store().writeFailedRecords(source, topicRecords.records));
      if (addresses.isEmpty()) {
        return false;
      }
      for (int i = 0; i < topicRecords.records.size(); i++) {
        topicRecords.written.get(i).accept(addresses.get().get(i));
      }
      batch.recordsByTopic.pollFirstEntry();
    }
    return true;
  }

  private boolean sendEvents(Batch batch) {
    return send(batch.events, context.store()::writeEvents);
  }

  private boolean sendEntries(Batch batch) {
    return send(batch.entries, context.store()::writeJournal);
  }

  private <T> boolean send(List<Supplier<T>> records, Function<List<T>, Future<?>> write) {
    if (!records.isEmpty()
        && call.startOrPoll(() -> write.apply(records.stream().map(Supplier::get).toList()))
            .isPresent()) {
      records.clear();
    }
    return records.isEmpty();
  }

  private static final class Batch {
    final NavigableMap<Integer, TopicRecords> recordsByTopic = new TreeMap<>();
    final List<Supplier<Event>> events = new ArrayList<>();
    final List<Supplier<JournalEntry>> entries = new ArrayList<>();
    final List<Runnable> actions = new ArrayList<>();
    long bytes;

    boolean isEmpty() {
      return recordsByTopic.isEmpty() && events.isEmpty() && entries.isEmpty() && actions.isEmpty();
    }
  }

  private static final class TopicRecords {
    final List<StateStore.OutgoingRecord> records = new ArrayList<>();
    final List<Consumer<RecordAddress>> written = new ArrayList<>();

    void add(StateStore.OutgoingRecord outgoing, Consumer<RecordAddress> callback) {
      records.add(outgoing);
      written.add(callback);
    }
  }
}
