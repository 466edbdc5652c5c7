package io.sidetrack.connect.worker;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.sidetrack.connect.util.LogContext;
import java.lang.management.ManagementFactory;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a task's timers going from the moment that its paused connector is resumed until the worker
 * next calls the task.
 *
 * <p>To resume a connector, the worker interrupts the task's poll and polls again without calling
 * the task. It cleared the task's timeout when the interrupted poll began. So unless a record
 * comes, the new poll lasts until the next offset commit, which is up to a minute away by default.
 * Nothing on the poll thread can prevent that, and the context must not be used from another
 * thread.
 *
 * <p>This class therefore runs the task's work on a thread of its own for that time, and that work
 * must not use the context. It learns of the resume from the worker's metric {@code status} of the
 * task. On a worker that publishes no metrics over JMX, the work waits for the next commit.
 *
 * <p>All supported workers need this. It can go when the worker calls the task on a resume, or
 * keeps the timeout of an interrupted poll.
 */
public final class ResumeWatcher implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(ResumeWatcher.class);
  private static final long CHECK_INTERVAL_MS = 250;

  /** One round of the task's work. */
  public interface Work {
    /** Returns how many milliseconds may pass before the next round. */
    long run();
  }

  private final String connector;
  private final int taskId;
  private final Object taskLock;
  private final Work work;
  private final ScheduledThreadPoolExecutor timer;

  /** The next check, or null if the watcher is not watching. The task's lock guards it. */
  private @Nullable ScheduledFuture<?> nextCheck;

  /**
   * @param taskLock the monitor that the task holds in every call from the worker. It must be held
   *     to call this class, and the work runs under it.
   */
  public ResumeWatcher(String connector, int taskId, Object taskLock, Work work) {
    this.connector = connector;
    this.taskId = taskId;
    this.taskLock = taskLock;
    this.work = work;
    LogContext logContext = LogContext.ofCurrentThread();
    String threadName = "sidetrack-%s-%d-resume".formatted(connector, taskId);
    timer = new ScheduledThreadPoolExecutor(1, logContext.daemonThreads(threadName));
    timer.setKeepAliveTime(10, SECONDS);
    timer.allowCoreThreadTimeOut(true);
    timer.setRemoveOnCancelPolicy(true);
  }

  /** Call this whenever the worker calls the task while the connector is paused. */
  public void watch() {
    if (nextCheck == null) {
      schedule(CHECK_INTERVAL_MS);
    }
  }

  /** Call this when the worker calls the task while the connector is running. */
  public void stopWatching() {
    if (nextCheck != null) {
      nextCheck.cancel(false);
      nextCheck = null;
    }
  }

  private void schedule(long delayMs) {
    nextCheck = timer.schedule(this::check, delayMs, MILLISECONDS);
  }

  private void check() {
    synchronized (taskLock) {
      if (nextCheck != null) {
        stopWatching();
        schedule(workerSaysRunning() ? work.run() : CHECK_INTERVAL_MS);
      }
    }
  }

  private boolean workerSaysRunning() {
    MBeanServer beans = ManagementFactory.getPlatformMBeanServer();
    // Kafka quotes a name that has special characters.
    String name = connector.matches("[\\w%. \\t-]*") ? connector : ObjectName.quote(connector);
    try {
      ObjectName metrics =
          new ObjectName(
              "kafka.connect:type=connector-task-metrics,connector=%s,task=%d"
                  .formatted(name, taskId));
      return "running".equals(beans.getAttribute(metrics, "status"));
    } catch (JMException e) {
      log.trace("The worker publishes no status of this task, so a resume goes unnoticed");
      return false;
    }
  }

  @Override
  public void close() {
    stopWatching();
    timer.shutdown();
  }
}
