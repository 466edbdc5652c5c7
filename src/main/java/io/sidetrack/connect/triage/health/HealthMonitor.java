package io.sidetrack.connect.triage.health;

import io.sidetrack.connect.rest.ConnectorInfo;
import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.triage.query.JournalView;
import io.sidetrack.connect.triage.query.PartitionActivity;
import io.sidetrack.connect.triage.query.WrappedConnector;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads one connector's health. If one sample could mislead, it takes more, for as long as its
 * {@link Watch} says. It remembers what it has seen, so a caller that keeps it open seldom has to
 * wait again. It is thread-safe.
 */
public final class HealthMonitor implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(HealthMonitor.class);
  private static final long SAMPLE_INTERVAL_MS = 1_000;

  private final ClusterClient cluster;
  private final WrappedConnector connectorAtStart;
  private final @Nullable JournalView journal;
  private final LagReader lagReader;
  private final TaskFailureReader failureReader;
  private @Nullable DeliveryState lastState;
  private long stateSince;
  private long doubtSince;

  /** The caller keeps ownership of the journal. */
  public HealthMonitor(ClusterClient cluster, JournalView journal) {
    this(cluster, journal.connector(), journal);
  }

  private HealthMonitor(
      ClusterClient cluster, WrappedConnector connector, @Nullable JournalView journal) {
    this.cluster = cluster;
    this.connectorAtStart = connector;
    this.journal = journal;
    this.lagReader = new LagReader(cluster);
    this.failureReader = new TaskFailureReader(cluster);
  }

  /** Reads the health of one of the connectors from {@link ConnectView#wrappedExcept}. */
  public static ConnectorHealth readWithoutJournal(
      ClusterClient cluster, WrappedConnector connector, ConnectView connect) {
    try (HealthMonitor monitor = new HealthMonitor(cluster, connector, null)) {
      return monitor.read(connect, Watch.NONE);
    } catch (ClusterException e) {
      // Connect also lists the connectors of other teams, whose groups this client may not
      // describe.
      return new HealthRules(HealthSample.unreadable(connector, explain(e)), connect).health();
    }
  }

  /** Refreshes the journal, and returns the connector's health. */
  public synchronized ConnectorHealth read(ConnectView connect, Watch watch) {
    while (true) {
      HealthSample sample = takeSample(connect);
      HealthRules rules = new HealthRules(sample, connect);
      ConnectorHealth health = rules.health();
      long now = sample.time();
      if (health.state() != lastState) {
        log.debug("{} looks {}", connectorAtStart.name(), health.state());
        lastState = health.state();
        stateSince = now;
      }
      long certainAt = watch.certainAt(sample, rules, health, stateSince);
      if (certainAt <= now) {
        doubtSince = 0;
        return health;
      }
      doubtSince = doubtSince == 0 ? now : doubtSince;
      long remaining = Math.min(certainAt, doubtSince + watch.patience().toMillis()) - now;
      if (remaining <= 0) {
        return health;
      }
      watch.onWait().run();
      try {
        Thread.sleep(Math.min(remaining, SAMPLE_INTERVAL_MS));
      } catch (InterruptedException e) {
        throw new InterruptException(e);
      }
    }
  }

  /**
   * A task writes a checkpoint before it commits. The journal is read after the commits, so that it
   * accounts for each of them.
   */
  private HealthSample takeSample(ConnectView connect) {
    long now = System.currentTimeMillis();
    WrappedConnector connector = journal == null ? connectorAtStart : journal.connector();
    String group = connector.description().group();
    List<HealthSample.Member> members =
        cluster.groupMembers(group).stream().map(m -> toMember(m, connector.name())).toList();
    Map<TopicPartition, OffsetAndMetadata> commits = cluster.committedOffsets(group);
    if (journal != null) {
      journal.refresh();
    }
    Map<TopicPartition, PartitionActivity> activity =
        journal == null ? Map.of() : journal.activity();
    ConnectorInfo info = connect.find(connector.name());
    List<SourcePartition> partitions = List.of();
    String lagError = null;
    try {
      partitions = readPartitions(connector, members, commits, activity, info);
    } catch (ClusterException e) {
      lagError = explain(e);
    }
    return new HealthSample(
        now,
        connector,
        journal != null,
        members,
        partitions,
        activity,
        journal == null ? Map.of() : journal.holdsOfSubscribedTopics(),
        info == null ? failureReader.read(connector) : Map.of(),
        lagError);
  }

  private static String explain(ClusterException e) {
    return e.getMessage() + " " + e.advice();
  }

  private static HealthSample.Member toMember(MemberDescription member, String connector) {
    Matcher clientId =
        Pattern.compile(Pattern.quote("connector-consumer-" + connector + "-") + "(\\d{1,4})")
            .matcher(member.clientId());
    return new HealthSample.Member(
        clientId.matches() ? Integer.valueOf(clientId.group(1)) : null,
        member.assignment().topicPartitions());
  }

  /**
   * The assignments count too, because a regex may match a topic that this client may not list.
   * That must be an error, and not a connector without lag.
   */
  private List<TopicPartition> findPartitions(
      WrappedConnector connector, List<HealthSample.Member> members) {
    Set<String> topics = new HashSet<>(connector.description().topics());
    if (topics.isEmpty()) {
      topics.addAll(cluster.listTopics());
      members.forEach(member -> member.assignment().forEach(each -> topics.add(each.topic())));
      topics.removeIf(topic -> !connector.subscribesTo(topic));
    }
    if (journal != null) {
      connector.replayTopic().ifPresent(topics::add);
    }
    return cluster.partitionsOfAll(topics).stream()
        .sorted(
            Comparator.comparing(TopicPartition::topic).thenComparingInt(TopicPartition::partition))
        .toList();
  }

  private List<SourcePartition> readPartitions(
      WrappedConnector connector,
      List<HealthSample.Member> members,
      Map<TopicPartition, OffsetAndMetadata> commits,
      Map<TopicPartition, PartitionActivity> activity,
      @Nullable ConnectorInfo info) {
    List<TopicPartition> sources = findPartitions(connector, members);
    Map<TopicPartition, BufferedPosition> buffered =
        findBuffered(connector, members, commits, activity);
    Map<TopicPartition, Long> firstUnread = new HashMap<>();
    commits.forEach((source, commit) -> firstUnread.put(source, commit.offset()));
    buffered.forEach((source, each) -> firstUnread.put(source, each.firstUnread()));
    Map<TopicPartition, SourcePartition.Lag> lags =
        lagReader.measure(
            lagReader.readRanges(sources, source -> firstUnread.getOrDefault(source, 0L)),
            source -> activity.getOrDefault(source, PartitionActivity.NONE).movedAt(),
            info != null && info.state() == ConnectorInfo.State.RUNNING,
            System.currentTimeMillis());
    List<SourcePartition> partitions = new ArrayList<>();
    for (TopicPartition source : sources) {
      OffsetAndMetadata commit = commits.get(source);
      partitions.add(
          new SourcePartition(
              source,
              lags.getOrDefault(source, SourcePartition.Lag.NONE),
              commit == null ? null : commit.metadata(),
              activity.getOrDefault(source, PartitionActivity.NONE),
              journal == null ? 0 : journal.firstRetryDueAt(source),
              buffered.get(source)));
    }
    return partitions;
  }

  private Map<TopicPartition, BufferedPosition> findBuffered(
      WrappedConnector connector,
      List<HealthSample.Member> members,
      Map<TopicPartition, OffsetAndMetadata> commits,
      Map<TopicPartition, PartitionActivity> activity) {
    Set<TopicPartition> assigned = new HashSet<>();
    members.forEach(member -> assigned.addAll(member.assignment()));
    boolean readsReplayTopic =
        assigned.stream().anyMatch(each -> connector.description().isReplayTopic(each.topic()));
    Map<TopicPartition, BufferedPosition> found = new HashMap<>();
    activity.forEach(
        (source, each) -> {
          BufferedPosition partition =
              BufferedPosition.of(
                  each,
                  commits.get(source),
                  assigned.contains(source),
                  readsReplayTopic,
                  journal == null ? 0 : journal.countUncommitted(source));
          if (partition != null) {
            found.put(source, partition);
          }
        });
    return found;
  }

  @Override
  public synchronized void close() {
    failureReader.close();
  }
}
