package io.sidetrack.connect.delegate;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.concurrent.Semaphore;
import org.apache.kafka.common.errors.InterruptException;
import org.jspecify.annotations.Nullable;

/**
 * How delivery's thread waits for the jobs of the sink's tasks. With one subtask it waits for each
 * job, since it has nothing else to do. With several it only looks at each job, because a wait for
 * one subtask would leave the others without records. It then waits for any job to end.
 */
final class JobWaiter {
  /**
   * How long to wait for a task to start. Most starts take less, so the batch need not wait for the
   * worker's next poll.
   */
  private static final long START_WAIT_MS = 200;

  private final boolean concurrent;
  private final Semaphore endedJobs = new Semaphore(0);

  JobWaiter(boolean concurrent) {
    this.concurrent = concurrent;
  }

  /** The job's result, or null if the job is still under way. */
  <T> @Nullable JobResult<T> poll(PendingJob<T> job) {
    return concurrent ? job.await(0) : job.await();
  }

  long startWaitMs() {
    return concurrent ? 0 : START_WAIT_MS;
  }

  /** Any thread may call this. */
  void onJobEnded() {
    if (endedJobs.availablePermits() == 0) {
      endedJobs.release();
    }
  }

  /** Returns at once if a job has ended since the last call. */
  void awaitAnyJob(long timeoutMs) {
    try {
      if (endedJobs.tryAcquire(timeoutMs, MILLISECONDS)) {
        endedJobs.drainPermits();
      }
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }
}
