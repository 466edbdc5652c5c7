package io.sidetrack.connect.store;

import java.util.Collections;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.AlterConfigPolicy;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** A broker's policy that refuses the topic settings that hosted clusters are known to refuse. */
public final class HostedTopicPolicy implements CreateTopicPolicy, AlterConfigPolicy {
  static final int MAX_MESSAGE_BYTES = 1_500_000;

  @Override
  public void validate(CreateTopicPolicy.RequestMetadata request) {
    check(request.topic(), request.configs());
  }

  @Override
  public void validate(AlterConfigPolicy.RequestMetadata request) {
    check(request.resource().name(), request.configs());
  }

  private static void check(String topic, Map<String, String> settings) {
    if (topic.startsWith("__")) {
      // The broker's own topics are exempt.
      return;
    }
    if (!Collections.disjoint(
            settings.keySet(), Set.of("segment.bytes", "segment.ms", "min.compaction.lag.ms"))
        || Long.parseLong(settings.getOrDefault("max.message.bytes", "0")) > MAX_MESSAGE_BYTES) {
      throw new PolicyViolationException("Not allowed on this cluster");
    }
  }

  @Override
  public void configure(Map<String, ?> brokerSettings) {}

  @Override
  public void close() {}
}
