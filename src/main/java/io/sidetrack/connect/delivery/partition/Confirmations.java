package io.sidetrack.connect.delivery.partition;

import java.util.LinkedHashMap;
import java.util.Map;

/**
 * When the sink last confirmed a record of one source topic, overall and for each <em>sink
 * topic</em>, which is the topic name that the sink sees after the transforms. Most sinks choose
 * their table by that name, so a confirmation for one sink topic says little about another.
 */
public final class Confirmations {
  private static final int MAX_SINK_TOPICS = 1_000;

  /** The time of the last confirmation for each sink topic, oldest first. */
  private final Map<String, Long> bySinkTopic = new LinkedHashMap<>();

  private long last;
  private long lastOfUnknownSinkTopic;

  Confirmations copy() {
    Confirmations copy = new Confirmations();
    copy.bySinkTopic.putAll(bySinkTopic);
    copy.last = last;
    copy.lastOfUnknownSinkTopic = lastOfUnknownSinkTopic;
    return copy;
  }

  public long last() {
    return last;
  }

  /** The time for one sink topic. Pass an empty string to ask about all records. */
  public long last(String sinkTopic) {
    return sinkTopic.isEmpty() ? last : bySinkTopic.getOrDefault(sinkTopic, lastOfUnknownSinkTopic);
  }

  void addForEverySinkTopic(long time) {
    last = Math.max(last, time);
    lastOfUnknownSinkTopic = Math.max(lastOfUnknownSinkTopic, time);
  }

  void add(String sinkTopic, long time) {
    last = Math.max(last, time);
    long ofSinkTopic = Math.max(last(sinkTopic), time);
    bySinkTopic.remove(sinkTopic);
    bySinkTopic.put(sinkTopic, ofSinkTopic);
    if (bySinkTopic.size() > MAX_SINK_TOPICS) {
      bySinkTopic.remove(bySinkTopic.keySet().iterator().next());
    }
  }
}
