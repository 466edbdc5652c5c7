package io.sidetrack.connect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.sidetrack.connect.delegate.FailureSummary;
import io.sidetrack.connect.delivery.port.TaskFailureException;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.event.HoldEvents;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.sinkconfig.SidetrackSinkConfig;
import io.sidetrack.connect.store.task.KafkaStateStore;
import java.net.URLEncoder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes the event that a task or a connector has FAILED, and the event that it runs again. It uses
 * Kafka clients of its own, because the task's may be what has failed, or may not exist yet. Its
 * methods never throw, and wait {@value #WAIT_SECONDS} s at most for Kafka.
 *
 * <p>A task need not have the right to read the events topic. So the failures are remembered in the
 * worker's memory, and a task that runs again on another worker announces nothing.
 */
final class FailureAnnouncer {
  private static final Logger log = LoggerFactory.getLogger(FailureAnnouncer.class);
  private static final int WAIT_SECONDS = 10;

  private record TaskId(String connector, int task) {}

  private record Announced(Failure failure, long time) {}

  private static final Map<TaskId, Announced> FAILED = new ConcurrentHashMap<>();

  private final SidetrackSinkConfig config;
  private final TaskId id;

  /**
   * @param task the task's id, or {@link HoldEvents#CONNECTOR}
   */
  FailureAnnouncer(SidetrackSinkConfig config, int task) {
    this.config = config;
    this.id = new TaskId(config.name(), task);
  }

  void announceFailure(Throwable error) {
    long now = System.currentTimeMillis();
    Failure failure =
        Failure.of(HoldEvents.TASK_FAILED, FailureSummary.of(error, config.delegateConfig()));
    Event.Builder event =
        Event.builder(Event.Type.HOLD_BEGAN, now, id.connector(), id.task())
            .cause(failure)
            .since(now)
            .detail(howToRestart());
    RecordAddress record = error instanceof TaskFailureException e ? e.record() : null;
    if (record != null) {
      // The failure stops all of the task's topics, so the event names none.
      event.about(record).topic(null);
    }
    FAILED.put(id, new Announced(failure, now));
    write(List.of(event.build()), "it has failed");
  }

  /**
   * Ends this task's earlier failure, if there was one. It also ends the failures of the tasks that
   * the connector no longer has.
   */
  void announceStart(int tasksMax) {
    Map<TaskId, Announced> over = new HashMap<>(FAILED);
    over.keySet()
        .removeIf(
            other ->
                !other.connector().equals(id.connector())
                    || (other.task() != id.task() && other.task() < tasksMax));
    List<Event> events =
        over.entrySet().stream().map(each -> newEndEvent(each.getKey(), each.getValue())).toList();
    if (!events.isEmpty() && write(events, "it runs again")) {
      over.forEach(FAILED::remove);
    }
  }

  private Event newEndEvent(TaskId failed, Announced announced) {
    return Event.builder(
            Event.Type.HOLD_ENDED, System.currentTimeMillis(), failed.connector(), failed.task())
        .cause(announced.failure())
        .since(announced.time())
        .detail(failed.equals(id) ? "it has been restarted" : "tasks.max has been lowered")
        .build();
  }

  private String howToRestart() {
    String url =
        "$CONNECT_URL/connectors/" + URLEncoder.encode(id.connector(), UTF_8).replace("+", "%20");
    return ("It is FAILED until it is restarted, and nothing is lost. The trace is at %s/status. Mend"
            + " the cause, and then run: curl -f -X POST \"%s/restart?includeTasks=true&onlyFailed=true\"")
        .formatted(url, url);
  }

  private boolean write(List<Event> events, String news) {
    try (KafkaStateStore store = new KafkaStateStore(config.storeSettings(id.task()))) {
      store.writeEvents(events).get(WAIT_SECONDS, SECONDS);
      log.debug("{} has announced that {}", id, news);
      return true;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (ExecutionException | TimeoutException | RuntimeException e) {
      log.warn(
          "{} could not write the event that {}, so nobody is notified: {}",
          id.connector(),
          news,
          e.toString());
    }
    return false;
  }
}
