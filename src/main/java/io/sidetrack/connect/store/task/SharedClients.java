package io.sidetrack.connect.store.task;

import io.sidetrack.connect.store.kafka.KafkaClientFactory;
import io.sidetrack.connect.util.LogContext;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One task's share in the Kafka clients of all the worker's tasks that have equal client settings.
 *
 * <p>The settings include the credentials, so tasks with different rights share nothing, and a task
 * with a rotated secret gets new clients. They are forgotten when their last task closes its share.
 * The clients need no closing here: the pools and the shared tailer have none without users.
 */
final class SharedClients implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(SharedClients.class);
  private static final String CLIENT_ID_PREFIX = "sidetrack-shared";
  private static final String TAILER_ROLE = "tailer";

  /** The keys hold secrets, and must never be logged. */
  private static final Map<Map<String, ?>, Group> GROUPS = new HashMap<>();

  /** What the tasks with equal settings have in common. */
  private static final class Group {
    final KafkaClientFactory clients;
    final SharedTailer tailer;
    final Set<SharedClients> shares = new HashSet<>();

    Group(Map<String, ?> settings) {
      clients = LogContext.empty().call(() -> new KafkaClientFactory(settings, CLIENT_ID_PREFIX));
      tailer =
          new SharedTailer(
              () -> new TailConsumer(clients, TAILER_ROLE),
              work -> clients.newThread(TAILER_ROLE, work).start());
    }
  }

  private final Map<String, ?> settings;
  private final Group group;
  private final KafkaClientFactory clients;

  /**
   * Takes a share.
   *
   * @param clientIdPrefix names the threads and consumers that are the task's alone
   */
  SharedClients(Map<String, ?> settings, String clientIdPrefix) {
    this.settings = new HashMap<>(settings);
    synchronized (GROUPS) {
      group = GROUPS.computeIfAbsent(this.settings, Group::new);
      clients = group.clients.sharingPools(clientIdPrefix);
      log.debug("Sharing Kafka clients with {} other tasks", group.shares.size());
      group.shares.add(this);
    }
  }

  KafkaClientFactory clients() {
    return clients;
  }

  SharedTailer tailer() {
    return group.tailer;
  }

  @Override
  public void close() {
    synchronized (GROUPS) {
      if (group.shares.remove(this) && group.shares.isEmpty()) {
        log.debug("No other task has this one's client settings, so they are forgotten");
        GROUPS.remove(settings);
      }
    }
  }
}
