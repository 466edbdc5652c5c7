package io.sidetrack.connect.delivery.task;

import io.sidetrack.connect.delivery.port.PartialWriteException;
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
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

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
 *
 * <p>A write that fails is made again without the records that Kafka acknowledged, so a record that
 * Kafka keeps refusing causes no copies of the others.
 */
public final class PendingWrites {
  private static final Logger log = LoggerFactory.getLogger(PendingWrites.class);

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
        .computeIfAbsent(outgoing.retryTopic(), topic -> new ArrayList<>())
        .add(new QueuedRecord(outgoing, written));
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

  /** Writes the failed records to one topic at a time. */
  private boolean sendFailedRecords(Batch batch) {
    while (!batch.recordsByTopic.isEmpty()) {
      List<QueuedRecord> queue = batch.recordsByTopic.firstEntry().getValue();
      Optional<List<RecordAddress>> addresses =
          startOrPoll(queue, () -> writeFailedRecords(queue), QueuedRecord::onWritten);
      if (addresses.isPresent()) {
        for (int i = 0; i < queue.size(); i++) {
          queue.get(i).onWritten(addresses.get().get(i));
        }
      } else if (!queue.isEmpty()) {
        return false;
      }
      batch.recordsByTopic.pollFirstEntry();
    }
    return true;
  }

  private Future<List<RecordAddress>> writeFailedRecords(List<QueuedRecord> queue) {
    TopicPartition source = queue.get(0).outgoing.failedRecord().origin().topicPartition();
    return context
        .store()
        .writeFailedRecords(source, queue.stream().map(QueuedRecord::outgoing).toList());
  }

  private boolean sendEvents(Batch batch) {
    return send(batch.events, context.store()::writeEvents);
  }

  private boolean sendEntries(Batch batch) {
    return send(batch.entries, context.store()::writeJournal);
  }

  private <T> boolean send(List<Supplier<T>> queue, Function<List<T>, Future<?>> write) {
    if (!queue.isEmpty()
        && startOrPoll(
                queue,
                () -> write.apply(queue.stream().map(Supplier::get).toList()),
                (record, address) -> {})
            .isPresent()) {
      queue.clear();
    }
    return queue.isEmpty();
  }

  /**
   * Starts or checks the write of a queue. If the write has just failed, the records that Kafka
   * acknowledged are passed to {@code onWritten} and leave the queue.
   */
  private <T, R> Optional<R> startOrPoll(
      List<T> queue, Supplier<Future<? extends R>> write, BiConsumer<T, RecordAddress> onWritten) {
    StoreException earlier = call.storeError();
    Optional<R> result = call.startOrPoll(write);
    StoreException error = call.storeError();
    if (error != null
        && !error.equals(earlier)
        && error.getCause() instanceof PartialWriteException partial) {
      List<T> sent = List.copyOf(queue);
      queue.clear();
      for (int i = 0; i < sent.size(); i++) {
        RecordAddress address = partial.written().get(i);
        if (address == null) {
          queue.add(sent.get(i));
        } else {
          onWritten.accept(sent.get(i), address);
        }
      }
      log.debug("A write failed part way, so {} of {} records remain", queue.size(), sent.size());
      if (queue.isEmpty()) {
        call.reset();
      }
    }
    return result;
  }

  private static final class Batch {
    final NavigableMap<Integer, List<QueuedRecord>> recordsByTopic = new TreeMap<>();
    final List<Supplier<Event>> events = new ArrayList<>();
    final List<Supplier<JournalEntry>> entries = new ArrayList<>();
    final List<Runnable> actions = new ArrayList<>();
    long bytes;

    boolean isEmpty() {
      return recordsByTopic.isEmpty() && events.isEmpty() && entries.isEmpty() && actions.isEmpty();
    }
  }

  private record QueuedRecord(StateStore.OutgoingRecord outgoing, Consumer<RecordAddress> written) {
    void onWritten(RecordAddress address) {
      written.accept(address);
    }
  }
}
