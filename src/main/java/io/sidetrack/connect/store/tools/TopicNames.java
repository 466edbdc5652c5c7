package io.sidetrack.connect.store.tools;

import io.sidetrack.connect.store.check.TopicOwnerFinder;
import io.sidetrack.connect.store.check.TopicOwnership;
import io.sidetrack.connect.store.check.TopicRequirement;
import io.sidetrack.connect.store.layout.TopicLayout;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds out whether the names of a connector's topics are free. */
public final class TopicNames {
  private TopicNames() {}

  /**
   * Returns each name of the layout that is not free for the connector, with the reason, worded to
   * follow "Topic NAME". A name is free if Kafka would accept it for a new topic, or if its topic
   * is {@linkplain TopicOwnership.Status#OWN the connector's own}.
   *
   * @throws io.sidetrack.connect.store.ClusterException if the client may not read the journal, or
   *     the settings of an empty topic
   */
  public static Map<String, String> findTaken(
      ClusterClient cluster, String connector, TopicLayout layout, List<String> sources) {
    Set<String> existing = cluster.listTopics();
    TopicOwnerFinder owners = new TopicOwnerFinder(cluster, connector, layout, Set.of());
    Map<String, String> taken = new LinkedHashMap<>();
    for (TopicRequirement topic : TopicRequirement.forLayout(layout, sources)) {
      if (existing.contains(topic.name())) {
        TopicOwnership ownership = owners.ownershipOf(topic);
        if (ownership.status() != TopicOwnership.Status.OWN) {
          taken.put(topic.name(), ownership.doubt());
        }
      } else {
        existing.stream()
            .filter(other -> collide(other, topic.name()))
            .findAny()
            .ifPresent(
                other ->
                    taken.put(
                        topic.name(),
                        "collides with topic " + other + ", as Kafka counts '.' and '_' alike"));
      }
    }
    return taken;
  }

  /** Whether Kafka refuses to have topics of both these names. */
  public static boolean collide(String topic, String other) {
    return topic.replace('.', '_').equals(other.replace('.', '_'));
  }
}
