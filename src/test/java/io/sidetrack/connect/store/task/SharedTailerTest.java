package io.sidetrack.connect.store.task;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.store.task.TailConsumer.Batch;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.MockConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.clients.consumer.OffsetResetStrategy;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The tailer runs on the test's thread, and each of its polls takes the next step of a script. */
class SharedTailerTest {
  private static final TopicPartition SHOP = new TopicPartition("shop-journal", 0);
  private static final TopicPartition BANK = new TopicPartition("bank-journal", 0);

  private final List<ScriptedConsumer> consumers = new ArrayList<>();
  private final Deque<Runnable> threads = new ArrayDeque<>();
  private final Deque<Runnable> script = new ArrayDeque<>();
  private final SharedTailer tailer =
      new SharedTailer(() -> new TailConsumer(new ScriptedConsumer()), threads::add);
  private final List<FakeMember> members = new ArrayList<>();
  private final FakeMember shop = new FakeMember(SHOP, 10);
  private final FakeMember bank = new FakeMember(BANK, 0);

  /** The members that were still sharing when the script ended. */
  private final List<FakeMember> stayed = new ArrayList<>();

  @BeforeEach
  void addMembers() {
    assertThat(tailer.add(shop) && tailer.add(bank)).isTrue();
  }

  @Test
  void aMemberIsAddedOnlyAtTheOffsetOfItsPartitionsOtherReaders() {
    FakeMember sibling = new FakeMember(SHOP, 10);

    assertThat(tailer.add(new FakeMember(SHOP, 9))).isFalse();
    assertThat(tailer.add(new FakeMember(SHOP, 11))).isFalse();
    assertThat(tailer.add(sibling)).isTrue();
    run(() -> append(SHOP, 10, 12));

    assertThat(sibling.read).containsExactly(10L, 11L).isEqualTo(shop.read);
    assertThat(bank.read).isEmpty();
  }

  @Test
  void aMemberThatIsAddedDuringAPollGetsNoBatchFromAnotherOffset() {
    FakeMember successor = new FakeMember(SHOP, 5);

    run(
        () -> {
          tailer.remove(shop);
          tailer.add(successor);
          append(SHOP, 10, 11);
        },
        () -> append(SHOP, 5, 6));

    assertThat(shop.read).isEmpty();
    assertThat(successor.read).containsExactly(5L);
  }

  @Test
  void aBacklogIsLeftToItsOwner() {
    assertOnlyShopLeavesAfter(() -> append(SHOP, 10, 10 + SharedTailer.BACKLOG_RECORDS));
    assertThat(shop.position).isEqualTo(10);
  }

  @Test
  void aMemberWithNoRoomLeaves() {
    shop.hasRoom = false;
    assertOnlyShopLeavesAfter(() -> append(SHOP, 10, 11));
    assertThat(shop.read).containsExactly(10L);
  }

  @Test
  void aMemberThatCannotDecodeLeaves() {
    shop.decodes = false;
    assertOnlyShopLeavesAfter(() -> append(SHOP, 10, 11));
  }

  @Test
  void theReadersOfAForbiddenTopicLeave() {
    assertOnlyShopLeavesAfter(() -> fail(new TopicAuthorizationException(Set.of(SHOP.topic()))));
  }

  @Test
  void theReadersOfAnOffsetOutOfRangeLeave() {
    assertOnlyShopLeavesAfter(() -> fail(new OffsetOutOfRangeException(Map.of(SHOP, 10L))));
  }

  @Test
  void afterAnErrorThatNamesNobodyEveryMemberReadsAlone() {
    run(() -> fail(new KafkaException()));

    assertThat(members).allMatch(member -> member.alone);
    assertThat(stayed).isEmpty();
  }

  @Test
  void aNewConsumerGoesOnWhereTheLastEnded() {
    run(() -> append(BANK, 0, 1), tailer::replaceConsumer, () -> append(BANK, 0, 2));

    assertThat(consumers).hasSize(2);
    assertThat(bank.read).containsExactly(0L, 1L);
  }

  private void assertOnlyShopLeavesAfter(Runnable trouble) {
    run(trouble, () -> append(BANK, 0, 1));

    assertThat(stayed).containsExactly(bank);
    assertThat(shop.alone).isTrue();
    assertThat(bank.read).containsExactly(0L);
  }

  /** Runs the steps, removes every member, and checks that no thread or consumer is left. */
  private void run(Runnable... steps) {
    script.addAll(List.of(steps));
    script.add(
        () -> {
          members.stream().filter(member -> !member.alone).forEach(stayed::add);
          members.forEach(tailer::remove);
        });
    threads.remove().run();
    assertThat(threads).isEmpty();
    assertThat(consumers).allMatch(MockConsumer::closed);
  }

  private void append(TopicPartition partition, long from, long to) {
    for (long offset = from; offset < to; offset++) {
      consumers
          .get(consumers.size() - 1)
          .addRecord(new ConsumerRecord<>(partition.topic(), 0, offset, null, null));
    }
  }

  private static void fail(KafkaException error) {
    throw error;
  }

  private final class ScriptedConsumer extends MockConsumer<byte[], byte[]> {
    ScriptedConsumer() {
      super(OffsetResetStrategy.NONE);
      consumers.add(this);
    }

    @Override
    public synchronized ConsumerRecords<byte[], byte[]> poll(Duration timeout) {
      script.remove().run();
      return super.poll(timeout);
    }

    /** A poll never blocks here, and may finish just before a real wake-up too. */
    @Override
    public synchronized void wakeup() {}
  }

  private final class FakeMember implements SharedTailer.Member {
    final TopicPartition partition;
    final List<Long> read = new ArrayList<>();
    long position;
    boolean hasRoom = true;
    boolean decodes = true;
    boolean alone;

    FakeMember(TopicPartition partition, long position) {
      this.partition = partition;
      this.position = position;
      members.add(this);
    }

    @Override
    public Map<TopicPartition, Long> positions() {
      return Map.of(partition, position);
    }

    @Override
    public void accept(TopicPartition from, Batch batch) {
      if (!decodes) {
        throw new IllegalStateException();
      }
      batch.records().forEach(record -> read.add(record.offset()));
      position = batch.to();
    }

    @Override
    public boolean canShare() {
      return hasRoom;
    }

    @Override
    public void readAlone() {
      alone = true;
    }
  }
}
