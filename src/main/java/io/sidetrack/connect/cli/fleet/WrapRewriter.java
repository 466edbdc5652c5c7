package io.sidetrack.connect.cli.fleet;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Streams;
import io.sidetrack.connect.cli.output.HumanFormat;
import io.sidetrack.connect.cli.wrap.BufferedOffsets;
import io.sidetrack.connect.cli.wrap.ConfigWrapper;
import io.sidetrack.connect.cli.wrap.ConnectorKeys;
import io.sidetrack.connect.cli.wrap.RewriteResult;
import io.sidetrack.connect.cli.wrap.WorkerSettings;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.rest.ConnectorInfo;
import io.sidetrack.connect.store.layout.TopicLayout;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.store.tools.TopicNames;
import io.sidetrack.connect.text.CommaLists;
import io.sidetrack.connect.text.SuggestedCommands;
import io.sidetrack.connect.triage.query.WrappedConnector;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Wraps a running connector's config, under the first topic prefix whose names are all free. The
 * prefixes are always tried in the same order, so a later run finds the topics that an
 * administrator made from {@code --setup}.
 */
final class WrapRewriter implements ConfigRewriter {
  private static final Logger log = LoggerFactory.getLogger(WrapRewriter.class);
  private static final String FALLBACK_PREFIX = "sidetrack-";
  private static final String PLACEHOLDER_PREFIX = "sidetrack-prefix-not-chosen";
  private static final int LAST_NUMBER = 9;
  private static final int PARTITIONS_SHOWN = 5;

  /** It leaves room, in Kafka's 249 characters, for a shared prefix and the longest suffix. */
  private static final int MAX_NAME_CHARACTERS = 120;

  private final UnaryOperator<Map<String, String>> applyOptions;
  private final TopicPrefixOption prefixOption;
  private final WorkerSettings worker;
  private final KafkaClusters clusters;
  private final TopicUses uses;
  private final Map<ClusterClient, List<WrappedConnector>> journals = new HashMap<>();

  /**
   * One way to name a connector's topics.
   *
   * @param taken a clause about a name that is not free, if there is one
   * @param readers the other connectors that would subscribe to these topics
   */
  private record Candidate(String prefix, @Nullable String taken, List<String> readers) {
    String objection() {
      return taken != null
          ? taken
          : "topics.regex of %s matches %s-*".formatted(String.join(", ", readers), prefix);
    }
  }

  /**
   * @param applyOptions adds the settings from the command line to a plain config
   */
  WrapRewriter(
      UnaryOperator<Map<String, String>> applyOptions,
      TopicPrefixOption prefixOption,
      WorkerSettings worker,
      KafkaClusters clusters,
      TopicUses uses) {
    this.applyOptions = applyOptions;
    this.prefixOption = prefixOption;
    this.worker = worker;
    this.clusters = clusters;
    this.uses = uses;
  }

  @Override
  public Direction direction() {
    return Direction.WRAP;
  }

  @Override
  public RewriteResult rewrite(ConnectorInfo connector) {
    Map<String, String> plain = applyOptions.apply(connector.config());
    // A first wrapping refuses what cannot be wrapped, and gives the settings for reaching Kafka.
    List<Candidate> tried;
    try (ConnectorInKafka kafka = clusters.open(wrapUnder(PLACEHOLDER_PREFIX, plain).config())) {
      tried = tryUntilFree(prefixesFor(kafka, plain), kafka);
    }
    Candidate first = tried.get(0);
    // A pattern such as .* matches every name, so it can only be warned of.
    Candidate chosen =
        tried.stream()
            .filter(candidate -> candidate.taken == null)
            .min(Comparator.comparing(candidate -> !candidate.readers.isEmpty()))
            .orElseThrow(
                () ->
                    new ConfigException(
                        "The topic " + first.taken + ". Choose another --topic-prefix."));
    RewriteResult wrapped = wrapUnder(chosen.prefix, plain);
    uses.reserve(ConfigWrapper.parseSettings(wrapped.config()).storeSettings(0));
    List<String> notes = new ArrayList<>();
    if (!chosen.equals(first)) {
      notes.add(
          "Chose the topic prefix %s, because %s.".formatted(chosen.prefix, first.objection()));
    }
    if (!chosen.readers.isEmpty()) {
      notes.add(
          "Warning: %s, so records that are set aside would be read as source records. Narrow it."
              .formatted(chosen.objection()));
    }
    notes.addAll(wrapped.notes());
    return new RewriteResult(wrapped.config(), notes);
  }

  @Override
  public void requireSafeOffsets(ConnectorInfo connector, ConnectorInKafka kafka) {
    if (!connector.tasks().isEmpty() && worker.startsAtTheEnd(connector.config())) {
      requireStopSkipsNothing(connector, kafka);
    }
    if (kafka.isBuffered()) {
      requireNoRetryOfEarlierWrap(connector, kafka);
    }
    // The task takes a record that has an open case for a repeat, and does not deliver it.
    Map<TopicPartition, Long> positions = kafka.positions();
    long dead =
        kafka.readJournal().stream()
            .flatMap(journal -> journal.cases().stream())
            .filter(open -> open.state() == OpenCase.State.DEAD)
            .filter(open -> WrappedStartCheck.isAtOrAfter(positions, open))
            .count();
    if (dead > 0) {
      throw new ConfigException(
          "An earlier wrap left %s that the sink has not committed past, and they would stay dead. First run: %s"
              .formatted(
                  HumanFormat.countWithNoun(dead, "dead letter"),
                  SuggestedCommands.forget(connector.name())));
    }
  }

  /** A task in the buffered mode cannot tell the plain sink's commits from the wrapped one's. */
  private static void requireNoRetryOfEarlierWrap(ConnectorInfo connector, ConnectorInKafka kafka) {
    long waiting =
        kafka.readJournal().stream()
            .flatMap(journal -> journal.cases().stream())
            .filter(BufferedOffsets::awaitsDelivery)
            .count();
    if (waiting > 0) {
      throw new ConfigException(
          "An earlier wrap left %s to be retried or replayed, which the plain sink may have written since. First run: %s"
              .formatted(
                  HumanFormat.countWithNoun(waiting, "record"),
                  SuggestedCommands.forget(connector.name())));
    }
  }

  private static void requireStopSkipsNothing(ConnectorInfo connector, ConnectorInKafka kafka) {
    List<TopicPartition> uncommitted = kafka.partitionsWithoutCommit();
    if (uncommitted.isEmpty()) {
      return;
    }
    if (connector.state() == ConnectorInfo.State.PAUSED) {
      throw new ConfigException(
          "It has auto.offset.reset=latest and a partition with no committed offset, so a stop would"
              + " skip the records that have come during the pause. Resume it first.");
    }
    ClusterClient cluster = kafka.cluster();
    if (kafka.isBuffered()
        && !cluster.earliestOffsets(uncommitted).equals(cluster.lastStableOffsets(uncommitted))) {
      throw new ConfigException(
          "It has auto.offset.reset=latest and no committed offset in %s, so a stop would lose the records that the sink has buffered there. Wait for its commit, or stop it and set those offsets yourself."
              .formatted(CommaLists.joinFirst(PARTITIONS_SHOWN, uncommitted)));
    }
  }

  private RewriteResult wrapUnder(String prefix, Map<String, String> plain) {
    Map<String, String> prefixed = new LinkedHashMap<>(plain);
    prefixed.remove(ConnectorKeys.TOPIC_PREFIX);
    if (!prefix.equals(plain.get("name"))) {
      prefixed.put(ConnectorKeys.TOPIC_PREFIX, prefix);
    }
    return ConfigWrapper.wrap(prefixed, worker);
  }

  private List<String> prefixesFor(ConnectorInKafka kafka, Map<String, String> plain) {
    String chosen =
        requireNonNullElse(
            prefixOption.exact(), ConnectorKeys.value(plain, ConnectorKeys.TOPIC_PREFIX));
    if (!chosen.isEmpty()) {
      return List.of(chosen);
    }
    String connector = kafka.settings().connector();
    String legal = ConnectorKeys.toTopicPrefix(connector);
    String name = legal.substring(0, Math.min(legal.length(), MAX_NAME_CHARACTERS));
    String shared = requireNonNullElse(prefixOption.shared(), "");
    String stem = (shared.isEmpty() ? FALLBACK_PREFIX : shared) + name;
    // A connector that was wrapped before goes back to its journal, which has its open cases.
    Stream<String> earlier =
        journals.computeIfAbsent(kafka.cluster(), WrappedConnector::findAll).stream()
            .filter(wrapped -> wrapped.name().equals(connector))
            .map(WrappedConnector::topicPrefix)
            .filter(prefix -> prefix.startsWith(shared));
    Stream<String> numbered = IntStream.rangeClosed(2, LAST_NUMBER).mapToObj(n -> stem + '-' + n);
    return Streams.concat(earlier, Stream.of(shared + name, stem), numbered).distinct().toList();
  }

  private List<Candidate> tryUntilFree(List<String> prefixes, ConnectorInKafka kafka) {
    List<Candidate> tried = new ArrayList<>();
    for (String prefix : prefixes) {
      Candidate candidate = tryPrefix(prefix, kafka);
      tried.add(candidate);
      if (candidate.taken == null && candidate.readers.isEmpty()) {
        break;
      }
      log.debug("The prefix {} does not suit, because {}", prefix, candidate.objection());
    }
    return tried;
  }

  /** A DLQ or an events topic that the user has named is left to the worker's validation. */
  private Candidate tryPrefix(String prefix, ConnectorInKafka kafka) {
    String connector = kafka.settings().connector();
    TopicLayout given = kafka.settings().layout();
    TopicLayout layout =
        new TopicLayout(
            prefix,
            given.retryTopicCount(),
            given.dlqTopic().replace(PLACEHOLDER_PREFIX, prefix),
            given.eventsTopic().replace(PLACEHOLDER_PREFIX, prefix),
            given.partitions(),
            given.replicationFactor(),
            given.retention(),
            given.hasReplayTopic());
    List<String> topics =
        given.newTopics(List.of(), 0, 0).stream()
            .map(NewTopic::name)
            .filter(topic -> topic.startsWith(PLACEHOLDER_PREFIX))
            .map(topic -> topic.replace(PLACEHOLDER_PREFIX, prefix))
            .toList();
    Map<String, String> taken =
        new TreeMap<>(TopicNames.findTaken(kafka.cluster(), connector, layout, List.of()));
    taken.keySet().retainAll(topics);
    topics.forEach(
        topic -> uses.findUse(topic, connector).ifPresent(use -> taken.putIfAbsent(topic, use)));
    return new Candidate(
        prefix,
        taken.entrySet().stream()
            .map(topic -> topic.getKey() + ' ' + topic.getValue())
            .findFirst()
            .orElse(null),
        uses.findReaders(topics, connector));
  }
}
