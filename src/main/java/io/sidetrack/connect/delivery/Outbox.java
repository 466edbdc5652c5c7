package io.sidetrack.connect.delivery;

import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Event;
import io.sidetrack.connect.letter.JournalEntry;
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
 * Writes that memory already reflects and Kafka does not yet.
 *
 * <p>They go out in batches, and each batch in the one order that a crash can cut anywhere:
 *
 * <pre>
 * bytes, then events, then journal entries in the order that they were made
 * </pre>
 *
 * A crash may so leave a letter or an event that no entry refers to, which is a duplicate. It never
 * leaves an entry without its bytes, which would be a loss. Delivery goes on meanwhile, since a
 * commit waits for its checkpoint, and that lies behind everything before it.
 */
final class Outbox {
  private final Context context;
  private final StoreCall call;
  private Batch filling = new Batch();
  private @Nullable Batch sending;

  Outbox(Context context) {
    this.context = context;
    this.call = new StoreCall(context);
  }

  void shelve(Store.Parcel parcel, Consumer<Address> written) {
    filling.shelves.computeIfAbsent(parcel.retryTopic(), topic -> new Shelf()).add(parcel, written);
    filling.bytes += parcel.letter().record().wire().size();
  }

  /** Takes an event, which is built once the bytes before it have their addresses. */
  void announce(Supplier<Event> event) {
    filling.events.add(event);
  }

  /** Takes an entry, which is built once the bytes before it have their addresses. */
  void record(Supplier<JournalEntry> entry) {
    filling.entries.add(entry);
  }

  /** Runs the action once everything taken so far is durable. */
  void then(Runnable action) {
    filling.actions.add(action);
  }

  boolean isEmpty() {
    return sending == null && filling.isEmpty();
  }

  /** Whether it holds as much as memory should. */
  boolean isFull() {
    return Math.max(filling.entries.size(), filling.events.size()) >= context.policy.windowRecords()
        || filling.bytes >= context.policy.windowBytes();
  }

  @Nullable StoreException trouble() {
    return call.trouble();
  }

  /** Moves the writes on as far as it can without waiting. */
  void pump() {
    while (!isEmpty()) {
      if (sending == null) {
        sending = filling;
        filling = new Batch();
      }
      if (!sendBytes(sending) || !sendEvents(sending) || !sendEntries(sending)) {
        return;
      }
      sending.actions.forEach(Runnable::run);
      sending = null;
      context.wakeAt(0);
    }
  }

  /** Writes what the outboxes hold, side by side, until the deadline or a failure. */
  static void drain(List<Outbox> outboxes, long deadline) {
    outboxes.forEach(Outbox::pump);
    for (boolean moved = true; moved; ) {
      moved = false;
      for (Outbox outbox : outboxes) {
        if (outbox.call.await(deadline)) {
          outbox.pump();
          moved = true;
        }
      }
    }
  }

  /** One topic at a time, so that a topic which refuses does not fill the others with repeats. */
  private boolean sendBytes(Batch batch) {
    while (!batch.shelves.isEmpty()) {
      Shelf shelf = batch.shelves.firstEntry().getValue();
      TopicPartition source = shelf.parcels.get(0).letter().origin().topicPartition();
      Optional<List<Address>> addresses =
          call.poll(() -> context.store.shelve(source, shelf.parcels));
      if (addresses.isEmpty()) {
        return false;
      }
      for (int i = 0; i < shelf.parcels.size(); i++) {
        shelf.written.get(i).accept(addresses.get().get(i));
      }
      batch.shelves.pollFirstEntry();
    }
    return true;
  }

  private boolean sendEvents(Batch batch) {
    return send(batch.events, context.store::announce);
  }

  private boolean sendEntries(Batch batch) {
    return send(batch.entries, context.store::record);
  }

  private <T> boolean send(List<Supplier<T>> items, Function<List<T>, Future<?>> write) {
    if (!items.isEmpty()
        && call.poll(() -> write.apply(items.stream().map(Supplier::get).toList())).isPresent()) {
      items.clear();
    }
    return items.isEmpty();
  }

  private static final class Batch {
    final NavigableMap<Integer, Shelf> shelves = new TreeMap<>();
    final List<Supplier<Event>> events = new ArrayList<>();
    final List<Supplier<JournalEntry>> entries = new ArrayList<>();
    final List<Runnable> actions = new ArrayList<>();
    long bytes;

    boolean isEmpty() {
      return shelves.isEmpty() && events.isEmpty() && entries.isEmpty() && actions.isEmpty();
    }
  }

  private static final class Shelf {
    final List<Store.Parcel> parcels = new ArrayList<>();
    final List<Consumer<Address>> written = new ArrayList<>();

    void add(Store.Parcel parcel, Consumer<Address> callback) {
      parcels.add(parcel);
      written.add(callback);
    }
  }
}
