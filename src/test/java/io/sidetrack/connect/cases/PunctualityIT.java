package io.sidetrack.connect.cases;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.cases.WitnessSinkFixture.SeenRecord;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.record.FailedRecordSerde;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.Worker;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/**
 * A retry is never early, and less than a second late. The times are taken inside the workers,
 * which commit only once a minute, so only Sidetrack's own poll timeout can wake a task.
 */
@OnRig
@Isolated
class PunctualityIT {
  private static final long SHORT_MS = 1500;
  private static final long LONG_MS = 12_000;
  private static final long MAX_POLL_INTERVAL_MS = 5000;

  private WitnessSinkFixture witness;
  private String topic;
  private String name;

  /** When each process first delivered. A slow move can end after a retry has fallen due. */
  private final Map<Long, Long> readySince = new HashMap<>();

  @Test
  void onAnIdleTopicAndAsItsPartitionMovesAwayAndBack(Sandbox box) {
    topic = box.topic("orders", 1);
    witness = new WitnessSinkFixture(box);
    witness.refusals.refuse("late", RowRefusalTrigger.RETRIABLE);
    Worker.Builder cluster = Worker.on(box.broker()).defaultCommitInterval();
    Worker first = box.own(cluster.start());
    Map<String, String> config = witness.config(SHORT_MS + "ms*2," + LONG_MS + "ms*1000", topic);
    config.put("consumer.override.max.poll.interval.ms", Long.toString(MAX_POLL_INTERVAL_MS));
    name = box.deploy(first, "sink", config).name();
    awaitOwner(first);

    witness.send(topic, "late");
    first.connector(name).await().until(() -> box.kafka().count(name + "-retry-2") > 0);
    first.process().stop();
    Worker second = box.own(cluster.start());
    awaitTry(second);
    second.process().stop();
    first.start();
    awaitTry(first);

    List<SeenRecord> tries = witness.tries("late");
    CaseInspector cases = new CaseInspector(first.connector(name));
    List<Long> lateness = new ArrayList<>();
    for (int number = 1; number <= 2; number++) {
      for (var failedRecord : cases.retries(number)) {
        long due = FailedRecordSerde.read(RecordBytes.of(failedRecord)).due();
        long failed = due - (number == 1 ? SHORT_MS : LONG_MS);
        for (SeenRecord next :
            tries.stream().filter(seen -> seen.at() > failed).limit(1).toList()) {
          assertThat(next.at()).as("the try after " + failed).isGreaterThanOrEqualTo(due);
          lateness.add(next.at() - Math.max(due, readySince.get(next.pid())));
        }
      }
    }
    assertThat(lateness)
        .as("milliseconds late")
        .hasSizeGreaterThanOrEqualTo(4)
        .allMatch(late -> late < 1000);
    assertThat(first.process().log() + second.process().log())
        .doesNotContain("poll timeout has expired");
  }

  private void awaitTry(Worker owner) {
    awaitOwner(owner);
    long pid = owner.process().pid();
    owner
        .connector(name)
        .await()
        .until(() -> witness.tries("late").stream().anyMatch(seen -> seen.pid() == pid));
  }

  private void awaitOwner(Worker worker) {
    String probe = "probe" + readySince.size();
    witness.send(topic, probe);
    witness.awaitLanded(worker.connector(name), probe);
    readySince.put(worker.process().pid(), witness.tries(probe).get(0).at());
  }
}
