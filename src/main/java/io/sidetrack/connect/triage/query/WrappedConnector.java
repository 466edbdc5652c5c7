package io.sidetrack.connect.triage.query;

import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.layout.TopicLayout;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.store.tools.JournalLocator;
import io.sidetrack.connect.text.CommaLists;
import io.sidetrack.connect.triage.TriageException;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;

/** A connector that Sidetrack wraps, as its journal describes it. It need not be running. */
public record WrappedConnector(String journal, ConnectorDescription description) {
  /** The {@link #mode} of a connector whose sink keeps its own offsets. */
  public static final String BUFFERED = "buffered";

  private static final int NAMES_SHOWN = 10;

  /** Every wrapped connector whose journal the client may read, sorted by name. */
  public static List<WrappedConnector> findAll(ClusterClient cluster) {
    return JournalLocator.listConnectorDescriptions(cluster).entrySet().stream()
        .map(found -> new WrappedConnector(found.getKey(), found.getValue()))
        .sorted(Comparator.comparing(WrappedConnector::name))
        .toList();
  }

  /**
   * Finds a wrapped connector by its name, or by the name of its journal topic.
   *
   * @throws TriageException if no connector matches, or if several do
   */
  public static WrappedConnector find(ClusterClient cluster, String name) {
    return findIfPresent(cluster, name).orElseThrow(() -> notFound(cluster, name));
  }

  /** Like {@link #find}, but returns nothing if no connector matches. */
  public static Optional<WrappedConnector> findIfPresent(ClusterClient cluster, String name) {
    String defaultJournal = TopicLayout.journalTopicOf(name);
    if (cluster.listTopics().contains(defaultJournal)) {
      Optional<ConnectorDescription> found =
          JournalLocator.readConnectorDescription(cluster, defaultJournal);
      if (found.isPresent() && found.get().connector().equals(name)) {
        return Optional.of(new WrappedConnector(defaultJournal, found.get()));
      }
    }
    List<WrappedConnector> named =
        findAll(cluster).stream()
            .filter(connector -> connector.name().equals(name) || connector.journal.equals(name))
            .toList();
    if (named.size() > 1) {
      throw new TriageException(
          "Connector %s has several journals. Give one of them in place of the connector's name: %s."
              .formatted(name, abbreviate(named.stream().map(WrappedConnector::journal).toList())));
    }
    return named.stream().findFirst();
  }

  /** The error for a name that matches no journal. */
  public static TriageException notFound(ClusterClient cluster, String name) {
    if (hasDefaultGroup(cluster, name)) {
      return new TriageException(
          ("Connector '%s' has a consumer group, %s, but no journal that you may read. Either it"
                  + " is not wrapped, or its tasks cannot create the journal and the worker's log"
                  + " says why. sidetrack status with --connect-url tells which.")
              .formatted(name, defaultGroupOf(name)));
    }
    List<WrappedConnector> all = findAll(cluster);
    return new TriageException(
        "No wrapped connector is named '%s', or you may not read its journal. %s"
            .formatted(
                name,
                all.isEmpty()
                    ? "This cluster shows none: a connector appears once a task of it has started."
                    : "This cluster has: "
                        + abbreviate(all.stream().map(WrappedConnector::name).toList())
                        + "."));
  }

  private static boolean hasDefaultGroup(ClusterClient cluster, String name) {
    String group = defaultGroupOf(name);
    try {
      return cluster.groupHasMembers(group) || !cluster.committedOffsets(group).isEmpty();
    } catch (ClusterException mayNotDescribeIt) {
      return false;
    }
  }

  /** The consumer group of a sink connector whose config does not override it. */
  public static String defaultGroupOf(String name) {
    return "connect-" + name;
  }

  private static String abbreviate(List<String> names) {
    return CommaLists.joinFirst(NAMES_SHOWN, names);
  }

  /** The {@code sidetrack.topic.prefix} under which the connector wrote this journal. */
  public String topicPrefix() {
    return journal.substring(0, journal.length() - TopicLayout.JOURNAL_SUFFIX.length());
  }

  public String name() {
    return description.connector();
  }

  /** Whether the connector's consumer group has members. The group of a paused connector does. */
  public boolean isRunning(ClusterClient cluster) {
    return cluster.groupHasMembers(description.group());
  }

  /** Whether the connector has accepted its events topic, which may otherwise be another's. */
  public boolean hasEventsTopic() {
    return !description.isPending(description.eventsTopic());
  }

  /** Whether this is one of the connector's source topics. Its replay topic is none. */
  public boolean subscribesTo(String topic) {
    String regex = description.topicsRegex();
    return !description.isReplayTopic(topic)
        && (description.topics().contains(topic) || (regex != null && topic.matches(regex)));
  }

  /** The value of {@code sidetrack.mode}. */
  public String mode() {
    return description.hasReplayTopic() ? BUFFERED : "confirmed";
  }

  /** The replay topic, if the connector has one and has accepted it. */
  public Optional<String> replayTopic() {
    return Optional.ofNullable(description.replayTopic())
        .filter(topic -> !description.isPending(topic));
  }

  /**
   * The partition to which requests about a source partition are written, and from which its owner
   * reads them. It is a partition of the first retry topic.
   */
  public TopicPartition requestPartitionOf(TopicPartition source) {
    return new TopicPartition(description.retryTopics().get(0), description.partitionOf(source));
  }

  /** Which of these topics are the connector's DLQs. */
  public List<String> dlqsAmong(Set<String> topics) {
    if (description.isPending(description.dlqTopic())) {
      return List.of();
    }
    Stream<String> dlqs =
        description.dlqTopic().contains(ConnectorDescription.TOPIC_PLACEHOLDER)
            ? topics.stream().filter(this::subscribesTo).map(description::dlqTopicOf)
            : Stream.of(description.dlqTopic());
    return dlqs.filter(topics::contains).sorted().toList();
  }
}
