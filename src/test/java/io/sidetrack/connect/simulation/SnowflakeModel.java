package io.sidetrack.connect.simulation;

import io.sidetrack.connect.verdict.ClassifiedError;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/**
 * Snowflake's sink 4.1 with client-side validation, as its source reads. It has not been run. Each
 * partition has a channel, whose buffer a background thread commits with its offset at any time. A
 * channel that opens seeks to its committed offset, takes no record until then, and drops old ones.
 * An exception loses the seeks that the same put had collected.
 */
final class SnowflakeModel extends BufferedSinkModel {
  private static final long FLUSH_INTERVAL_MS = 1_000;

  private static final class Channel {
    final Deque<Converted> buffer = new ArrayDeque<>();
    boolean opening = true;
    long processed = -1;
    long firstSeen = Long.MAX_VALUE;
    Long pendingSeek;
  }

  private final Map<TopicPartition, Channel> channels = new LinkedHashMap<>();
  private long nextFlush;

  SnowflakeModel(BufferedWorkerTask task) {
    super(task);
  }

  @Override
  void reset(Set<TopicPartition> assigned) {
    channels.clear();
    nextFlush = sim.now() + FLUSH_INTERVAL_MS;
    assigned.stream()
        .sorted(Comparator.comparing(TopicPartition::toString))
        .forEach(partition -> channels.put(partition, new Channel()));
  }

  @Override
  void runInBackground() {
    if (isDown()) {
      return;
    }
    boolean due = sim.now() >= nextFlush;
    nextFlush = due ? sim.now() + FLUSH_INTERVAL_MS : nextFlush;
    channels.forEach(
        (partition, channel) -> {
          if (channel.opening && !task.zombie && !sim.faultOneIn(2)) {
            finishOpening(partition, channel);
          } else if (target.channelWriters.get(partition) == channel) {
            while (!channel.buffer.isEmpty() && (due || sim.faultOneIn(3))) {
              Converted record = channel.buffer.remove();
              target.rows.add(new BufferedTarget.Row(record.record(), false));
              target.storedOffsets.put(partition, record.at().offset());
            }
          }
        });
  }

  private void finishOpening(TopicPartition partition, Channel channel) {
    target.channelWriters.put(partition, channel);
    channel.opening = false;
    channel.processed = target.storedOffsets.getOrDefault(partition, -1L);
    if (channel.processed >= 0) {
      channel.pendingSeek = channel.processed + 1;
    } else if (channel.firstSeen < Long.MAX_VALUE) {
      channel.pendingSeek = channel.firstSeen;
    }
  }

  @Override
  PutFailure write(List<Converted> batch) {
    Map<TopicPartition, Long> collected = new HashMap<>();
    channels.forEach(
        (partition, channel) -> {
          collected.compute(partition, (same, none) -> channel.pendingSeek);
          channel.pendingSeek = null;
        });
    for (Converted record : batch) {
      TopicPartition partition = record.at().topicPartition();
      Channel channel = channels.computeIfAbsent(partition, same -> new Channel());
      long offset = record.at().offset();
      if (collected.containsKey(partition)) {
        continue;
      } else if (channel.opening || sim.faultOneIn(30)) {
        collected.put(partition, offset);
      } else if (offset > channel.processed) {
        ClassifiedError error = target.errorOf(record.record());
        channel.firstSeen = Math.min(channel.firstSeen, offset);
        if (error != null) {
          return new PutFailure(error, 0, false);
        } else if (isDown()
            || target.channelWriters.get(partition) != channel
            || sim.faultOneIn(40)) {
          channel.buffer.clear();
          channel.opening = true;
          collected.put(partition, offset);
        } else {
          channel.buffer.add(record);
          channel.processed = offset;
        }
      }
    }
    seeks.putAll(collected);
    runInBackground();
    return null;
  }

  @Override
  public PreCommit preCommit(Map<TopicPartition, Long> positions) {
    task.step();
    Map<TopicPartition, Long> offsets = new HashMap<>();
    for (TopicPartition partition : positions.keySet()) {
      if (!isDown()
          && channels.containsKey(partition)
          && target.storedOffsets.containsKey(partition)) {
        offsets.put(partition, target.storedOffsets.get(partition) + 1);
      }
    }
    return new PreCommit(offsets, null);
  }
}
