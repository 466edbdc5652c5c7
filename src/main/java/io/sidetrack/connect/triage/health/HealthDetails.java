package io.sidetrack.connect.triage.health;

import io.sidetrack.connect.rest.ConnectorInfo;
import io.sidetrack.connect.text.CommaLists;
import io.sidetrack.connect.text.SuggestedCommands;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Words the sentences that explain a connector's state to an operator, and say what to do. */
final class HealthDetails {
  private static final int PARTITIONS_SHOWN = 8;

  private final HealthSample sample;
  private final ConnectView connect;
  private final @Nullable ConnectorInfo info;
  private final List<String> sentences = new ArrayList<>();

  HealthDetails(HealthSample sample, ConnectView connect) {
    this.sample = sample;
    this.connect = connect;
    this.info = connect.find(sample.connector().name());
  }

  List<String> explain(DeliveryState state, boolean isBehind, @Nullable String connectorError) {
    if (connectorError != null) {
      sentences.add("The connector itself has failed: " + connectorError);
    }
    switch (state) {
      case BEHIND, STALLED -> explainWait(state, isBehind);
      case STARTING, UNCLAIMED -> explainMissingClaim();
      case DEGRADED -> explainMissingTask();
      case NOT_RUNNING, FAILED -> explainEmptyGroup(state);
      case DELETED -> {
        sentences.add("Connect has no such connector, and its consumer group is empty.");
        suggestForget("Unless it belongs to another Connect cluster, retire", name());
      }
      case UNWRAPPED -> {
        sentences.add("The sink runs without Sidetrack, so no open case is retried or replayed.");
        suggestForget("Retire", name());
      }
      case REPLACED -> {
        sentences.add("The connector has another sidetrack.topic.prefix now.");
        suggestForget("Retire", sample.connector().journal());
      }
      default -> {}
    }
    if (!sample.hasJournal()) {
      sentences.add(
          "It has not written its journal %s yet, or you may not read that topic."
              .formatted(sample.connector().journal()));
    }
    if (connect.hasAnswered()
        && info == null
        && !sample.members().isEmpty()
        && !state.isHealthy()) {
      sentences.add("This Connect cluster does not have it, so its state is from Kafka alone.");
    }
    return List.copyOf(sentences);
  }

  private void explainWait(DeliveryState state, boolean isBehind) {
    List<SourcePartition> stalled =
        sample.partitions().stream()
            .filter(each -> each.hasWaitedFor(HealthRules.STALL_MS, sample.time()))
            .toList();
    if (!stalled.isEmpty()) {
      List<TopicPartition> sources = stalled.stream().map(SourcePartition::source).toList();
      sentences.add(
          "Records have waited with no progress for %d s or more in %s."
              .formatted(
                  HealthRules.STALL.toSeconds(), CommaLists.joinFirst(PARTITIONS_SHOWN, sources)));
    } else if (isBehind) {
      sentences.add(
          String.format(
              Locale.ROOT,
              "More than %,d records wait, which is more than it has got through in the last %d s.",
              HealthRules.MAX_BACKLOG,
              HealthRules.RECENT_MS / 1000));
    }
    if (stalled.stream().anyMatch(each -> each.isSinksCommitOverdue(sample.time()))) {
      sentences.add("The sink has taken records, and its commit of them is overdue.");
    }
    if (state == DeliveryState.STALLED) {
      sentences.add(
          info == null
              ? "Add --connect-url to see whether it is paused."
              : "Connect says that it runs, so see the worker's log.");
    }
    if (!stalled.isEmpty() && stalled.stream().allMatch(each -> each.lag().mayBeMarkers())) {
      sentences.add(
          "If producers use transactions, those offsets may hold only markers and aborted records."
              + " To tell, this client needs Read on the source topic.");
    }
  }

  private void explainMissingClaim() {
    if (sample.members().isEmpty()) {
      sentences.add("None of its tasks has joined its consumer group yet.");
      return;
    }
    if (sample.hasJournal() && sample.assignedPartitions().allMatch(SourcePartition::isClaimed)) {
      sentences.add("A task has not joined the consumer group yet, or the group is rebalancing.");
      return;
    }
    sentences.add(
        "Not all of its partitions are claimed. If this lasts, a task cannot write to Sidetrack's"
            + " topics, as with a wrong password, and the worker's log says why.");
    if (info == null) {
      suggestForget("If it has been unwrapped, retire", name());
    }
  }

  private void explainMissingTask() {
    sentences.add(
        info == null
            ? "A task is not in the consumer group. Add --connect-url to see whether it has failed."
            : "A task is not assigned to any worker.");
  }

  private void explainEmptyGroup(DeliveryState state) {
    if (info == null && sample.members().isEmpty()) {
      sentences.add(
          "None of its tasks is in its consumer group."
              + (state == DeliveryState.FAILED
                  ? ""
                  : " Add --connect-url to see whether it is stopped, has failed or was deleted."));
      suggestForget("If it is gone for good, retire", name());
    }
  }

  private void suggestForget(String opening, String target) {
    sentences.add(opening + " its topics with: " + SuggestedCommands.forget(target));
  }

  private String name() {
    return sample.connector().name();
  }
}
