package io.sidetrack.connect.cli.fleet;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.base.Stopwatch;
import io.sidetrack.connect.rest.ConnectRestClient;
import io.sidetrack.connect.rest.ConnectorInfo;
import io.sidetrack.connect.rest.ConnectorInfo.State;
import io.sidetrack.connect.text.Quoting;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The steps of a change to one connector. Each waits until Connect shows its effect, can be
 * repeated, and throws a {@link ConnectException} with a sentence for the user if it fails.
 */
final class ConnectorControl {
  private static final Logger log = LoggerFactory.getLogger(ConnectorControl.class);
  private static final long POLL_MS = 200;
  private static final int MAX_ERROR_CHARACTERS = 500;

  /**
   * How long a connector must run well before that counts. A task is RUNNING before it has met a
   * record, and a hold takes a moment to reach the journal.
   */
  private static final Duration SETTLE_TIME = Duration.ofSeconds(3);

  private final ConnectRestClient connect;
  private final String name;
  private final Duration timeout;

  /** Says what is still missing, as a clause, or returns empty if nothing is. It may also throw. */
  interface Condition extends Supplier<Optional<String>> {
    static Optional<String> unless(boolean met, String missing) {
      return met ? Optional.empty() : Optional.of(missing);
    }
  }

  ConnectorControl(ConnectRestClient connect, String name, Duration timeout) {
    this.connect = connect;
    this.name = name;
    this.timeout = timeout;
  }

  ConnectorInfo read() {
    return connect
        .connector(name)
        .orElseThrow(() -> new ConnectException("The connector has been deleted."));
  }

  /**
   * Stops the connector, so that its tasks commit and end before their converters change. A
   * connector that has failed loses its tasks too, but stays FAILED until it gets a config.
   */
  void stop() {
    requestState(State.STOPPED);
    await(
        Duration.ZERO,
        () -> {
          ConnectorInfo now = read();
          boolean ended = now.state() == State.STOPPED || now.state() == State.FAILED;
          return Condition.unless(ended && now.tasks().isEmpty(), "it has not stopped");
        });
  }

  /** A task can outlast its status, and its last commit counts until it has left the group. */
  void awaitNoConsumers(ConnectorInKafka kafka) {
    await(
        Duration.ZERO,
        () -> Condition.unless(!kafka.hasConsumers(), "its consumer group still has members"));
  }

  void alterOffsets(Map<TopicPartition, Long> offsets) {
    if (!offsets.isEmpty()) {
      log.debug("Setting the offsets of {} to {}", name, offsets);
      connect.alterOffsets(name, offsets);
    }
  }

  /** Puts a stopped connector's config, and waits until an earlier FAILED status has gone. */
  void putConfig(Map<String, String> config) {
    log.debug("Putting a config for {}", name);
    connect.putConfig(name, config);
    await(
        Duration.ZERO,
        () -> {
          ConnectorInfo now = read();
          return Condition.unless(now.state() == State.STOPPED, "the connector is " + now.state());
        });
  }

  void requestState(State state) {
    log.debug("Asking for {} to be {}", name, state);
    connect.setTargetState(name, state);
  }

  /**
   * Waits until the connector has this state. For RUNNING, every task must run, and the further
   * condition must be met as well.
   *
   * @return the state that was reached. It is PAUSED or STOPPED in place of RUNNING if someone has
   *     asked for that since the connector was resumed, since that wish must not be undone.
   */
  State awaitState(State state, Condition whileRunning) {
    AtomicBoolean hasRun = new AtomicBoolean();
    AtomicReference<State> reached = new AtomicReference<>(state);
    await(
        state == State.RUNNING ? SETTLE_TIME : Duration.ZERO,
        () -> {
          ConnectorInfo now = read();
          reached.set(now.state());
          if (hasRun.get() && (now.state() == State.PAUSED || now.state() == State.STOPPED)) {
            return Optional.empty();
          }
          throwIfFailed("The connector", now.error());
          now.tasks().forEach(task -> throwIfFailed("Task " + task.id(), task.error()));
          if (now.state() != state || state != State.RUNNING) {
            return Condition.unless(now.state() == state, "the connector is " + now.state());
          }
          hasRun.set(true);
          List<State> tasks = now.tasks().stream().map(ConnectorInfo.Task::state).toList();
          boolean allRun = !tasks.isEmpty() && tasks.stream().allMatch(State.RUNNING::equals);
          return Condition.unless(allRun, "its tasks have not all started").or(whileRunning);
        });
    return requireNonNull(reached.get());
  }

  private static void throwIfFailed(String what, @Nullable String error) {
    if (error != null) {
      throw new ConnectException(what + " failed. " + Quoting.oneLine(error, MAX_ERROR_CHARACTERS));
    }
  }

  void await(Condition condition) {
    await(Duration.ZERO, condition);
  }

  /** Waits until the condition has been met for the given time without a break. */
  private void await(Duration steady, Condition condition) {
    Stopwatch waited = Stopwatch.createStarted();
    Stopwatch met = Stopwatch.createUnstarted();
    try {
      while (true) {
        Optional<String> missing = condition.get();
        if (missing.isEmpty()) {
          if (!met.isRunning()) {
            met.start();
          }
          if (met.elapsed().compareTo(steady) >= 0) {
            return;
          }
        } else if (waited.elapsed().compareTo(timeout) < 0) {
          met.reset();
        } else {
          throw new ConnectException(
              "After %d s, %s. --timeout allows more time."
                  .formatted(timeout.toSeconds(), missing.get()));
        }
        MILLISECONDS.sleep(POLL_MS);
      }
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }
}
