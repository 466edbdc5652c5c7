package io.sidetrack.connect.simulation;

import io.sidetrack.connect.delivery.port.PartialWriteException;
import io.sidetrack.connect.delivery.port.StateStore;
import io.sidetrack.connect.delivery.port.StoreException;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.record.FailedRecord;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;

/**
 * One task's Kafka clients. A call completes some time after it is made, and a write can reach the
 * broker even after its task has died.
 */
final class FakeStore implements StateStore {
  private final Simulation sim;
  private final FakeKafka kafka;
  private final SimulatedProcess task;
  private final Map<TopicPartition, Long> journalPositions = new LinkedHashMap<>();
  private final Map<TopicPartition, Long> requestPositions = new LinkedHashMap<>();

  /** The calls in flight. Calls to the same topic complete in order. */
  private final List<Call<?>> calls = new ArrayList<>();

  FakeStore(Simulation sim, SimulatedProcess task) {
    this.sim = sim;
    this.kafka = sim.kafka;
    this.task = task;
  }

  /**
   * One call that writes some number of records. If it fails, any number of its first records may
   * have been written, and it reports those of them that the broker acknowledged.
   */
  private final class Call<T> extends CompletableFuture<T> {
    final String topic;
    private final List<?> records;
    private final IntConsumer write;
    private final Supplier<T> result;

    Call(String topic, List<?> records, IntConsumer write, Supplier<T> result) {
      this.topic = topic;
      this.records = records;
      this.write = write;
      this.result = result;
      task.step();
      calls.add(this);
    }

    void finish(boolean failPartway) {
      calls.remove(this);
      boolean refused = kafka.refusing.contains(topic);
      int acceptable =
          refused ? 0 : (int) records.stream().takeWhile(kafka.tooLarge.negate()).count();
      int written = failPartway ? sim.random.nextInt(acceptable + 1) : acceptable;
      long firstOffset = kafka.end(topic);
      IntStream.range(0, written).forEach(write);
      if (refused || failPartway || written < records.size()) {
        fail(firstOffset, failPartway ? sim.random.nextInt(written + 1) : written);
        List<Call<?>> behind = calls.stream().filter(call -> call.topic.equals(topic)).toList();
        calls.removeAll(behind);
        behind.forEach(call -> call.fail(0, 0));
      } else {
        complete(result.get());
      }
    }

    private void fail(long firstOffset, int acknowledged) {
      Map<Integer, RecordAddress> written = new HashMap<>();
      for (int i = 0; i < acknowledged; i++) {
        written.put(i, new RecordAddress(topic, 0, firstOffset + i));
      }
      completeExceptionally(
          refusal(topic, written.isEmpty() ? null : new PartialWriteException(written, null)));
    }

    @Override
    public T get(long timeout, TimeUnit unit)
        throws InterruptedException, ExecutionException, TimeoutException {
      task.step();
      if (!isDone() && (task.writesStalled || sim.faultOneIn(20))) {
        sim.advanceClock(unit.toMillis(timeout));
        throw new TimeoutException();
      }
      while (!isDone()) {
        oldestCallTo(topic).finish(sim.faultOneIn(30));
      }
      return get();
    }
  }

  private Call<?> oldestCallTo(String topic) {
    return calls.stream().filter(call -> call.topic.equals(topic)).findFirst().orElseThrow();
  }

  private static StoreException refusal(String topic, Throwable cause) {
    return new StoreException(topic + " is refused", "Mend " + topic, cause);
  }

  boolean isIdle() {
    return calls.isEmpty();
  }

  void completeOneCall(boolean failPartway) {
    if (!isIdle()) {
      oldestCallTo(calls.get(sim.random.nextInt(calls.size())).topic).finish(failPartway);
    }
  }

  void completeAllCalls() {
    while (!isIdle()) {
      calls.get(0).finish(false);
    }
  }

  /**
   * Returns a future whose answer is read now and arrives later, so the answer may be out of date.
   */
  private <T> Future<T> delayedAnswer(String topic, T answer) {
    return new Call<>(topic, List.of(), i -> {}, () -> answer);
  }

  @Override
  public Future<String> provisionTopics(TopicPartition source) {
    return delayedAnswer(FakeKafka.GROUP, kafka.topicId);
  }

  @Override
  public Future<List<RecordAddress>> writeFailedRecords(
      TopicPartition source, List<OutgoingRecord> outgoing) {
    int stage = outgoing.get(0).retryTopic();
    String topic =
        switch (stage) {
          case OutgoingRecord.DLQ -> FakeKafka.DLQ;
          case OutgoingRecord.REPLAY_TOPIC -> FakeKafka.REPLAY;
          default -> "retry-" + stage;
        };
    List<RecordAddress> at = new ArrayList<>();
    return new Call<>(
        topic,
        outgoing,
        i -> at.add(kafka.writeFailedRecord(topic, outgoing.get(i).failedRecord())),
        () -> at);
  }

  @Override
  public Future<?> writeEvents(List<Event> events) {
    return new Call<>(FakeKafka.EVENTS, events, i -> kafka.writeEvent(events.get(i)), () -> null);
  }

  @Override
  public Future<Long> writeJournal(List<JournalEntry> entries) {
    return new Call<>(
        FakeKafka.JOURNAL,
        entries,
        i -> kafka.appendToJournal(entries.get(i)),
        () -> kafka.end(FakeKafka.JOURNAL) - 1);
  }

  @Override
  public Future<Map<TopicPartition, Commit>> committedOffsets() {
    return delayedAnswer(FakeKafka.GROUP, Map.copyOf(kafka.commits));
  }

  @Override
  public Future<Map<TopicPartition, Long>> earliestOffsets(Set<TopicPartition> partitions) {
    Map<TopicPartition, Long> earliest = new HashMap<>();
    partitions.forEach(
        partition -> earliest.put(partition, kafka.earliest.getOrDefault(partition.topic(), 0L)));
    return delayedAnswer(FakeKafka.GROUP, earliest);
  }

  @Override
  public Future<Long> sourceEndOffset(TopicPartition source) {
    return delayedAnswer(FakeKafka.GROUP, sim.end(source));
  }

  @Override
  public Future<Map<TopicPartition, Long>> sourceEndOffsets(Set<TopicPartition> sources) {
    Map<TopicPartition, Long> ends = new HashMap<>();
    sources.forEach(source -> ends.put(source, sim.end(source) + kafka.trailingMarkers));
    return delayedAnswer(FakeKafka.SOURCES, ends);
  }

  @Override
  public Future<Map<String, String>> topicIds(Set<String> topics) {
    Map<String, String> ids = new HashMap<>();
    topics.forEach(topic -> ids.put(topic, "id-" + kafka.recreations.getOrDefault(topic, 0)));
    ids.keySet().removeAll(kafka.missing);
    return delayedAnswer(FakeKafka.GROUP, ids);
  }

  @Override
  public Map<RecordAddress, Optional<FailedRecord>> fetch(
      List<RecordAddress> addresses, long maxBytes) {
    task.step();
    Map<RecordAddress, Optional<FailedRecord>> fetched = new HashMap<>();
    long bytes = 0;
    for (RecordAddress at : addresses) {
      throwIfRefused(at.topic());
      if (bytes < maxBytes && !sim.faultOneIn(10)) {
        Optional<FailedRecord> found = Optional.ofNullable(kafka.failedRecords.get(at));
        fetched.put(at, found);
        bytes += found.map(each -> each.record().bytes().size()).orElse(0);
      }
    }
    return fetched;
  }

  private void throwIfRefused(String topic) {
    if (kafka.refusing.contains(topic)) {
      throw refusal(topic, null);
    }
  }

  @Override
  public void followJournal(TopicPartition source) {
    journalPositions.put(source, 0L);
  }

  @Override
  public void followRequests(TopicPartition source, long from) {
    requestPositions.put(source, from);
  }

  @Override
  public void stopFollowing(TopicPartition source) {
    journalPositions.remove(source);
    requestPositions.remove(source);
  }

  @Override
  public List<JournalEntry> pollJournal(Duration wait) {
    throwIfRefused(FakeKafka.JOURNAL);
    if (!wait.isZero() && sim.faultFree && !task.writesStalled) {
      completeAllCalls();
    }
    List<JournalEntry> entries = new ArrayList<>();
    readNewRecords(
        kafka.journal,
        task.journalReadLimit,
        journalPositions,
        JournalEntry::source,
        (offset, entry) -> entries.add(entry));
    return entries;
  }

  @Override
  public List<ReceivedRequest> pollRequests() {
    throwIfRefused(FakeKafka.RETRY_1);
    List<ReceivedRequest> received = new ArrayList<>();
    readNewRecords(
        kafka.requests,
        kafka.requestsReadableBelow - 1,
        requestPositions,
        request -> request.failedRecord().origin().topicPartition(),
        (offset, request) ->
            received.add(
                new ReceivedRequest(new RecordAddress(FakeKafka.RETRY_1, 0, offset), request)));
    return received;
  }

  /**
   * Reads new records from each position. Now and then it reads only a few, like a consumer that
   * lags, and for a task that {@link SimulatedProcess#readsNothing} it reads none.
   */
  private <T> void readNewRecords(
      NavigableMap<Long, T> log,
      long last,
      Map<TopicPartition, Long> positions,
      Function<T, TopicPartition> sourceOf,
      BiConsumer<Long, T> reader) {
    for (Map.Entry<TopicPartition, Long> position : positions.entrySet()) {
      int limit =
          task.readsNothing ? 0 : sim.faultOneIn(4) ? sim.random.nextInt(4) : Integer.MAX_VALUE;
      for (Map.Entry<Long, T> record : log.tailMap(position.getValue(), true).entrySet()) {
        if (limit-- <= 0 || record.getKey() > last) {
          break;
        }
        position.setValue(record.getKey() + 1);
        if (sourceOf.apply(record.getValue()).equals(position.getKey())) {
          reader.accept(record.getKey(), record.getValue());
        }
      }
    }
  }

  @Override
  public long nextUnreadRequestOffset(TopicPartition source) {
    return requestPositions.get(source);
  }

  @Override
  public Future<Long> requestsEndOffset(TopicPartition source) {
    return delayedAnswer(
        FakeKafka.RETRY_1, kafka.requests.isEmpty() ? 0 : kafka.requests.lastKey() + 1);
  }
}
