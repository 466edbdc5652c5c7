package io.sidetrack.connect.store;

import io.sidetrack.connect.letter.Description;
import io.sidetrack.connect.letter.Journal;
import io.sidetrack.connect.letter.Wire;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/**
 * Makes ready what a source topic needs: the journal with its description, the retry topics, the
 * DLQ and the events topic. It blocks, and one thread at a time calls it.
 */
final class Setup {
  private final StoreSettings settings;
  private final Cluster cluster;
  private final Topics topics;
  private final Appender journalWriter;
  private final TopicPartition descriptions;
  private final Map<String, Uuid> prepared = new HashMap<>();
  private @Nullable Uuid journalId;
  private volatile @Nullable Description description;

  Setup(StoreSettings settings, Cluster cluster, Topics topics, Appender journalWriter) {
    this.settings = settings;
    this.cluster = cluster;
    this.topics = topics;
    this.journalWriter = journalWriter;
    this.descriptions = new TopicPartition(settings.layout().journal(), 0);
  }

  /** The journal's description, once {@link #prepare} has passed. */
  Description description() {
    Description known = description;
    if (known == null) {
      throw new ClusterException(
          "Sidetrack's topics are not ready yet.", "Mend what keeps them from being made.", null);
    }
    return known;
  }

  /** Returns the source topic's id. */
  String prepare(String source) {
    if (!prepared.containsKey(source)) {
      topics.requireRights(Right.ofConnector(settings.layout(), List.of(source), settings.group()));
    }
    Uuid id = cluster.describe(source).orElseThrow(() -> wrongCluster(source)).topicId();
    if (!id.equals(prepared.get(source))) {
      refuseSubscribed(source);
      Config config = cluster.config(source).orElseThrow(() -> wrongCluster(source));
      int sourceBytes =
          (int) Requirement.number(config, "max.message.bytes", Layout.DEFAULT_SOURCE_BYTES);
      Description known = description;
      if (known == null) {
        description = settle(source, sourceBytes);
      } else {
        topics.ensure(requirements(known, source, sourceBytes));
      }
      prepared.put(source, id);
    }
    return id.toString();
  }

  /** Throws if the journal is no longer the topic that the description was settled in. */
  void checkJournal() {
    if (journalId != null
        && !cluster
            .describe(descriptions.topic())
            .map(TopicDescription::topicId)
            .equals(Optional.of(journalId))) {
      throw new JournalLostException(descriptions.topic());
    }
  }

  /** Writes the description last, since its count of partitions can never be taken back. */
  private Description settle(String source, int sourceBytes) {
    Uuid id = topics.findOrCreate(settings.layout().newJournal()).topicId();
    try (Scanner scanner = cluster.scanner()) {
      while (true) {
        long end = cluster.latest(List.of(descriptions)).getOrDefault(descriptions, 0L);
        Description found = find(scanner, end);
        Description wanted = found == null ? settings.description() : update(found);
        topics.ensure(requirements(wanted, source, sourceBytes));
        if (wanted.equals(found) || publish(scanner, wanted, end)) {
          journalId = id;
          return wanted;
        }
      }
    }
  }

  private @Nullable Description find(Scanner scanner, long end) {
    Optional<Description> found = Journals.newestBefore(scanner, descriptions, end);
    if (found.isEmpty()
        && end > cluster.earliest(List.of(descriptions)).getOrDefault(descriptions, 0L)) {
      throw new ClusterException(
          "Topic " + descriptions.topic() + " holds records, but is no Sidetrack journal.",
          "Give the connector another sidetrack.topic.prefix, or delete that topic if nobody needs it.",
          null);
    }
    return found.orElse(null);
  }

  /** Takes the config's word, except that the partitions stay and no retry topic is dropped. */
  private Description update(Description found) {
    if (!found.connector().equals(settings.connector())) {
      throw new ConnectException(
          "The journal %s belongs to connector %s. Give connector %s its own sidetrack.topic.prefix."
              .formatted(descriptions.topic(), found.connector(), settings.connector()));
    }
    return settings.description(
        found.partitions(),
        Stream.concat(found.retryTopics().stream(), settings.layout().retries().stream())
            .distinct()
            .toList());
  }

  /**
   * Tasks race to write, and the first wins. One that lost with other ideas puts the winner's back.
   */
  private boolean publish(Scanner scanner, Description wanted, long from) {
    long at = append(wanted);
    List<Wire> rivals = new ArrayList<>();
    scanner.scan(
        Map.of(descriptions, from),
        Map.of(descriptions, at),
        record -> {
          Wire wire = Wire.of(record);
          if (Journal.isDescription(wire)) {
            rivals.add(wire);
          }
        });
    Description winner = rivals.isEmpty() ? wanted : Journal.readDescription(rivals.get(0));
    if (!winner.equals(wanted)) {
      append(winner);
    }
    return winner.equals(wanted);
  }

  private long append(Description written) {
    return journalWriter
        .appendNow(List.of(new Appender.Item(descriptions, Journal.write(written))))
        .get(0)
        .offset();
  }

  private List<Requirement> requirements(Description described, String source, int sourceBytes) {
    Layout layout = settings.layout().withPartitions(described.partitions());
    List<Requirement> all = new ArrayList<>(List.of(Requirement.journal(layout)));
    shelves(source)
        .forEach(
            name -> all.add(Requirement.shelf(layout, name, sourceBytes, settings.headerBytes())));
    all.add(Requirement.events(layout));
    return all;
  }

  private Stream<String> shelves(String source) {
    return settings.layout().shelves(List.of(source));
  }

  /**
   * Validation cannot know every DLQ's name: {@code ${topic}} depends on the topics that turn up.
   */
  private void refuseSubscribed(String source) {
    String regex = settings.topicsRegex();
    for (String ours : Stream.concat(Stream.of(descriptions.topic()), shelves(source)).toList()) {
      if (settings.topics().contains(ours) || (regex != null && ours.matches(regex))) {
        throw new ConnectException(
            "The connector's subscription covers its own topic "
                + ours
                + ", so it would read what it sets aside. Narrow topics or topics.regex, or choose another"
                + " sidetrack.topic.prefix or sidetrack.dlq.topic.");
      }
    }
  }

  private ClusterException wrongCluster(String source) {
    return new ClusterException(
        "Kafka at " + settings.client().get("bootstrap.servers") + " has no topic " + source + ".",
        "Point sidetrack.kafka.bootstrap.servers at the cluster that the worker reads "
            + source
            + " from.",
        null);
  }
}
