package io.sidetrack.connect.simulation;

import io.sidetrack.connect.delivery.port.DeliveryConfig;
import io.sidetrack.connect.delivery.port.FloodAction;
import io.sidetrack.connect.delivery.port.ProbeLimits;
import io.sidetrack.connect.delivery.port.RetryChain;
import io.sidetrack.connect.letter.ordering.Ordering;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.LongStream;
import org.apache.kafka.common.TopicPartition;

/** The settings that stay fixed for one run of the simulation. */
final class SimulationSettings {
  static final Duration CONFIRM_TIMEOUT = Duration.ofSeconds(1);

  Ordering ordering = Ordering.KEY;
  SinkKind sink = SinkKind.ATOMIC;
  final Set<SinkHabit> habits = EnumSet.noneOf(SinkHabit.class);

  /** How long the adapter first waits for a call. Five seconds look like a stall of the task. */
  long firstWaitMs = 5_000;

  /** How long a call lasts before the adapter says that it is blocked. */
  long blockedAfterMs = 20_000;

  Sabotage sabotage = Sabotage.NONE;
  RetryChain chain = chain(1_000, 4_000);
  List<TopicPartition> partitions = List.of(Simulation.ORDERS);

  /** The connector's {@code topics}. It is empty, as under a regex, unless a test needs it. */
  List<String> listedTopics = List.of();

  int concurrency = 1;
  int blockingRetries;
  int batchRecords = 100;
  long batchBytes = 1 << 20;
  int caseLimit = 1_000;
  FloodAction flood = FloodAction.DEAD_LETTER;
  ProbeLimits probeLimits = ProbeLimits.STANDARD;
  Duration outageTimeout;
  Duration holdBackoff = Duration.ofMillis(100);
  Duration holdBackoffMax = Duration.ofSeconds(2);

  /**
   * Whether failed records, events and journal entries are serialized and parsed again on their way
   * through Kafka, which is slower.
   */
  boolean encoded;

  static SimulationSettings random(Random random) {
    SimulationSettings s = new SimulationSettings();
    s.ordering = pick(random, Ordering.values());
    s.sink = pick(random, SinkKind.values());
    RetryChain repeated = new RetryChain(List.of(new RetryChain.Stage(Duration.ofMillis(500), 3)));
    s.chain = pick(random, chain(), chain(300), chain(200, 1_000, 5_000), repeated);
    s.partitions =
        List.of(Simulation.ORDERS, Simulation.MORE_ORDERS, Simulation.REFUNDS)
            .subList(0, 1 + random.nextInt(3));
    s.blockingRetries = pick(random, 0, 0, 0, 2);
    s.batchRecords = pick(random, 1, 3, 8, 100, 100);
    s.batchBytes = pick(random, 60, 1 << 20, 1 << 20);
    s.caseLimit = pick(random, 3, 8, 1_000, 1_000);
    s.flood = pick(random, FloodAction.values());
    s.probeLimits =
        new ProbeLimits(
            pick(random, 2, 4, 10),
            pick(random, 2, 5, 100),
            pick(random, 16, 20_000, 20_000, 20_000),
            16L << 20);
    for (SinkHabit habit : SinkHabit.values()) {
      if (random.nextInt(3) == 0) {
        s.habits.add(habit);
      }
    }
    s.firstWaitMs = pick(random, 200, 200, 200, 5_000);
    s.blockedAfterMs = 1_200;
    s.encoded = random.nextInt(20) == 0;
    return s;
  }

  /**
   * Uses the connector's real defaults for every setting that affects how soon records flow again.
   */
  void useProductDefaults() {
    chain = chain(10_000, 60_000, 600_000);
    holdBackoff = Duration.ofMillis(500);
    holdBackoffMax = Duration.ofSeconds(10);
    batchRecords = 5_000;
    caseLimit = 1_000_000;
  }

  static RetryChain chain(long... delaysMs) {
    return new RetryChain(
        LongStream.of(delaysMs)
            .mapToObj(ms -> new RetryChain.Stage(Duration.ofMillis(ms), 1))
            .toList());
  }

  @SafeVarargs
  static <T> T pick(Random random, T... choices) {
    return choices[random.nextInt(choices.length)];
  }

  DeliveryConfig deliveryConfig(int task) {
    return new DeliveryConfig(
        "sim",
        task,
        ordering,
        chain,
        blockingRetries,
        Duration.ofMillis(100),
        holdBackoff,
        holdBackoffMax,
        outageTimeout,
        CONFIRM_TIMEOUT,
        batchRecords,
        batchBytes,
        Duration.ofMillis(50),
        caseLimit,
        Duration.ofMinutes(5),
        flood,
        probeLimits);
  }

  @Override
  public String toString() {
    return "%s, %s sink %s, concurrency %d, %d partitions, batch %d, limit %d, flood %s, %s, %s"
        .formatted(
            ordering,
            sink,
            habits,
            concurrency,
            partitions.size(),
            batchRecords,
            caseLimit,
            flood,
            probeLimits,
            chain);
  }
}
