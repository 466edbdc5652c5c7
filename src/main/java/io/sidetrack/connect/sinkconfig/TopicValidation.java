package io.sidetrack.connect.sinkconfig;

import static org.apache.kafka.common.acl.AclOperation.CREATE;

import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.check.TopicCheck;
import io.sidetrack.connect.store.check.TopicOwnerFinder;
import io.sidetrack.connect.store.check.TopicOwnership;
import io.sidetrack.connect.store.check.TopicRequirement;
import io.sidetrack.connect.store.check.TopicSettingsNegotiator;
import io.sidetrack.connect.store.layout.RequiredAcl;
import io.sidetrack.connect.store.layout.TopicLayout;
import io.sidetrack.connect.store.task.StoreSettings;
import io.sidetrack.connect.store.tools.ClusterClient;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.apache.kafka.common.errors.InvalidReplicationFactorException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.resource.ResourceType;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds out whether a task could use the connector's topics: their names are free, those that exist
 * suit, the others can be created, and the ACLs are there.
 *
 * <p>An error is shown under the key that renames its topic only if another name is the remedy.
 */
final class TopicValidation {
  private static final Logger log = LoggerFactory.getLogger(TopicValidation.class);

  /** Each source topic costs several requests, so any further ones are left to the tasks. */
  private static final int MAX_SOURCES = 50;

  private static final String CLUSTER_KEY =
      SinkConfigKeys.KAFKA_CLIENT_PREFIX + "bootstrap.servers";

  private final ClusterClient cluster;
  private final StoreSettings settings;
  private final BiConsumer<String, ClusterException> onError;
  private final TopicOwnerFinder owners;
  private final Set<String> othersTopics = new HashSet<>();
  private final List<RequiredAcl> missingCreateAcls = new ArrayList<>();
  private final List<ClusterException> forbiddenCalls = new ArrayList<>();
  private boolean creationRefused;

  TopicValidation(
      ClusterClient cluster, StoreSettings settings, BiConsumer<String, ClusterException> onError) {
    this.cluster = cluster;
    this.settings = settings;
    this.onError = onError;
    this.owners = settings.newOwnerFinder(cluster);
  }

  void checkAll() {
    Set<String> existing = cluster.listTopics();
    String regex = settings.topicsRegex();
    List<String> sources =
        (regex == null
                ? settings.topics().stream()
                : existing.stream().filter(topic -> topic.matches(regex)).sorted())
            .filter(topic -> !settings.layout().isReplayTopic(topic))
            .limit(MAX_SOURCES)
            .toList();
    for (TopicRequirement topic : requirementsOf(sources)) {
      if (existing.contains(topic.name())) {
        unlessForbidden(() -> owners.ownershipOf(topic))
            .ifPresent(whose -> checkExisting(topic, whose));
      } else {
        checkCreatable(topic);
      }
    }
    checkAcls(sources);
  }

  /** A source topic that does not exist yet asks nothing of the size limits. */
  private Collection<TopicRequirement> requirementsOf(List<String> sources) {
    TopicLayout layout = unlessForbidden(owners::layoutInUse).orElse(settings.layout());
    List<TopicRequirement> all = TopicRequirement.forLayout(layout, List.of(), 0, 0);
    for (String source : sources) {
      unlessForbidden(() -> cluster.topicConfig(source))
          .flatMap(config -> config.map(TopicRequirement::maxMessageBytesOf))
          .map(
              bytes ->
                  TopicRequirement.forLayout(
                      layout, List.of(source), bytes, settings.headerBytes()))
          .ifPresent(all::addAll);
    }
    Map<String, TopicRequirement> byName = new LinkedHashMap<>();
    all.forEach(topic -> byName.merge(topic.name(), topic, TopicRequirement::stricter));
    return byName.values();
  }

  private void checkExisting(TopicRequirement topic, TopicOwnership ownership) {
    if (ownership.status() == TopicOwnership.Status.TAKEN_BUT_IN_USE) {
      log.debug("Topic {} is another's, but the connector does without it", topic.name());
      return;
    }
    unlessForbidden(() -> TopicCheck.of(cluster, topic, ownership))
        .filter(check -> !check.passed())
        .ifPresent(
            check -> {
              if (check.needsAnotherName()) {
                othersTopics.add(topic.name());
              }
              onError.accept(
                  check.needsAnotherName() ? topic.role().nameSetting() : CLUSTER_KEY,
                  TopicCheck.toException(List.of(check)));
            });
  }

  private void checkCreatable(TopicRequirement topic) {
    TopicSettingsNegotiator negotiator = new TopicSettingsNegotiator(cluster);
    try {
      negotiator.requireCreatable(topic.topic());
    } catch (ClusterException e) {
      if (e.isForbidden()) {
        missingCreateAcls.add(RequiredAcl.onTopic(topic.name(), CREATE));
      } else if (e.getCause() instanceof InvalidTopicException) {
        onError.accept(
            topic.role().nameSetting(), negotiator.explainFailedCreation(topic.topic(), e));
      } else if (e.getCause() instanceof InvalidReplicationFactorException
          || TopicSettingsNegotiator.isRefusal(e)) {
        // The other topics would be refused for the same reason.
        if (!creationRefused) {
          onError.accept(CLUSTER_KEY, negotiator.explainFailedCreation(topic.topic(), e));
        }
        creationRefused = true;
      } else if (!(e.getCause() instanceof TopicExistsException)) {
        throw e;
      }
    }
  }

  /** Names all the missing ACLs in one error. It asks for none on a topic that is another's. */
  private void checkAcls(List<String> sources) {
    List<RequiredAcl> missing = new ArrayList<>();
    for (RequiredAcl acl : RequiredAcl.ofConnector(settings.layout(), sources, settings.group())) {
      if (acl.type() == ResourceType.GROUP) {
        if (unlessForbidden(() -> cluster.committedOffsets(acl.name())).isEmpty()) {
          missing.add(acl);
        }
      } else if (!othersTopics.contains(acl.name())) {
        cluster.findMissingAcl(acl).ifPresent(missing::add);
      }
    }
    // A topic that the client may not describe could well exist, and would then need no Create.
    missingCreateAcls.removeIf(
        create -> missing.stream().anyMatch(acl -> acl.name().equals(create.name())));
    boolean lacksCreate = !missingCreateAcls.isEmpty();
    missing.addAll(missingCreateAcls);
    if (!missing.isEmpty()) {
      ClusterException e =
          cluster
              .clients()
              .errorTranslator()
              .missingAclsException("use the connector's topics", missing, null);
      onError.accept(
          CLUSTER_KEY,
          lacksCreate
              ? new ClusterException(
                  e.getMessage()
                      + " It needs no Create if you create the topics beforehand, as 'sidetrack wrap --setup' shows.",
                  e.advice(),
                  null)
              : e);
    } else if (!forbiddenCalls.isEmpty() && othersTopics.isEmpty()) {
      // Some Kafka services do not report what a client may do.
      onError.accept(CLUSTER_KEY, forbiddenCalls.get(0));
    }
  }

  /** Lets the other checks go on after a missing ACL, which {@link #checkAcls} then reports. */
  private <T> Optional<T> unlessForbidden(Supplier<T> call) {
    try {
      return Optional.of(call.get());
    } catch (ClusterException e) {
      if (!e.isForbidden()) {
        throw e;
      }
      forbiddenCalls.add(e);
      return Optional.empty();
    }
  }
}
