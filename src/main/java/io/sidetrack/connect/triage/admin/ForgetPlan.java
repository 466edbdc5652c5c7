package io.sidetrack.connect.triage.admin;

import static org.apache.kafka.common.acl.AclOperation.DELETE;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.store.layout.RequiredAcl;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.triage.query.CaseSummary;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What retiring a connector deletes and keeps.
 *
 * @param topics the connector's topics that exist, in the order of deletion. The journal is last,
 *     so that an interrupted run can be planned again.
 * @param openCases the cases that nothing will track afterwards
 * @param casesWithRecords those of them whose topics still exist
 * @param archived the addresses of the dead letters that were archived, and never dealt with
 * @param warnings sentences about what could not be made sure of
 */
public record ForgetPlan(
    List<Topic> topics,
    List<CaseSummary> openCases,
    List<CaseSummary> casesWithRecords,
    List<RecordAddress> archived,
    List<String> warnings) {

  /**
   * One topic.
   *
   * @param keptFor why the topic is kept, worded to follow its name; null if it is deleted
   */
  public record Topic(String name, @Nullable String keptFor) {}

  public List<String> topicsToDelete() {
    return topics.stream().filter(topic -> topic.keptFor == null).map(Topic::name).toList();
  }

  /** Throws an exception that names every missing Delete ACL, so that no run stops half way. */
  public void requireAcls(ClusterClient cluster) {
    cluster.requireTopicAcls(
        "delete the connector's topics",
        topicsToDelete().stream().map(topic -> RequiredAcl.onTopic(topic, DELETE)).toList());
  }
}
