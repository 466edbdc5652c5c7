package io.sidetrack.connect.reprocess;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.triage.TriageException;
import io.sidetrack.connect.util.Cleanup;
import io.sidetrack.connect.version.Version;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.connect.errors.RetriableException;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The source task of the reprocessor. It runs a {@link Reprocessor}, and backs off during an outage
 * of Kafka or the schema registry without failing. The worker calls {@code poll} and {@code stop}
 * on the same thread, so a poll must never block for long.
 */
public final class ReprocessorTask extends SourceTask {
  private static final Logger log = LoggerFactory.getLogger(ReprocessorTask.class);
  private static final long IDLE_SLEEP_MS = 50;
  private static final Duration BACK_OFF = Duration.ofSeconds(2);

  /** Each try to log in takes a new Kafka client, which logs all its settings. */
  private static final Duration LOGIN_BACK_OFF = Duration.ofSeconds(30);

  private static final Duration WARNING_INTERVAL = Duration.ofSeconds(30);

  /**
   * How long a missing connector or topic is waited for before the task fails. A wrapped connector
   * that was deployed along with the reprocessor has no topics until one of its tasks has started.
   */
  private static final Duration STARTUP_GRACE_PERIOD = Duration.ofMinutes(1);

  private final Deque<AutoCloseable> resources = new ArrayDeque<>();

  @SuppressWarnings("NullAway.Init") // The worker calls start first.
  private ReprocessorConfig config;

  private volatile @Nullable Reprocessor reprocessor;
  private Instant started = Instant.MIN;
  private Instant lastWarning = Instant.MIN;
  private Instant idleUntil = Instant.MIN;

  @Override
  public String version() {
    return Version.CURRENT;
  }

  @Override
  public void start(Map<String, String> settings) {
    config = ReprocessorValidation.requireValid(settings);
    started = Instant.now();
  }

  @Override
  public @Nullable List<SourceRecord> poll() throws InterruptedException {
    List<SourceRecord> records = new ArrayList<>();
    if (Instant.now().isBefore(idleUntil) || !pollOrBackOff(records)) {
      Thread.sleep(IDLE_SLEEP_MS);
    }
    return records.isEmpty() ? null : records;
  }

  @Override
  public void commitRecord(SourceRecord record, @Nullable RecordMetadata metadata) {
    requireNonNull(reprocessor).onRecordWritten();
  }

  private boolean pollOrBackOff(List<SourceRecord> records) {
    try {
      if (reprocessor == null) {
        reprocessor = createReprocessor();
      }
      boolean progressed = reprocessor.poll(records);
      if (reprocessor.isFinished()) {
        idleUntil = Instant.MAX;
        stop();
      }
      return progressed;
    } catch (ClusterException e) {
      backOff(e.getMessage() + " " + e.advice());
      if (e.isLoginRefused()) {
        idleUntil = Instant.now().plus(LOGIN_BACK_OFF);
      }
    } catch (RetriableException e) {
      backOff(String.valueOf(e.getMessage()));
    } catch (TriageException e) {
      if (Instant.now().isAfter(started.plus(STARTUP_GRACE_PERIOD))) {
        throw e;
      }
      backOff(String.valueOf(e.getMessage()));
    }
    return false;
  }

  private void backOff(String why) {
    if (Instant.now().isAfter(lastWarning.plus(WARNING_INTERVAL))) {
      log.warn("{} is held, and will try again. {}", config.name(), why);
      lastWarning = Instant.now();
    }
    idleUntil = Instant.now().plus(BACK_OFF);
  }

  private Reprocessor createReprocessor() {
    // An earlier attempt that was interrupted by an outage may have left clients open.
    stop();
    ClusterClient cluster =
        closeOnStop(ClusterClient.connect(config.clientSettings(), config.name()));
    for (String key : List.of(ReprocessorConfig.TOPIC, ReprocessorConfig.TO_TOPIC)) {
      String topic = config.optionalString(key);
      if (topic != null && cluster.partitionsOf(topic).isEmpty()) {
        throw new TriageException(
            "There is no topic %s. Create it, or correct %s.".formatted(topic, key));
      }
    }
    String connector = config.optionalString(ReprocessorConfig.CONNECTOR);
    ReplayDestination destination =
        closeOnStop(
            connector == null
                ? new TopicDestination(config)
                : new ConnectorDestination(cluster, config, connector));
    ConfiguredCorrection correction = closeOnStop(new ConfiguredCorrection(config));
    return closeOnStop(
        new Reprocessor(config, cluster, destination, correction, context.offsetStorageReader()));
  }

  private <T extends AutoCloseable> T closeOnStop(T resource) {
    resources.push(resource);
    return resource;
  }

  @Override
  public void stop() {
    while (!resources.isEmpty()) {
      Cleanup.closeQuietly(resources.pop(), "a part of the reprocessor");
    }
  }
}
