package io.sidetrack.connect.delivery.port;

import java.util.List;

/**
 * One of the sink's tasks, as delivery sees it. Sidetrack's task runs {@code sidetrack.concurrency}
 * of them side by side, and calls each a <em>subtask</em>. A subtask has at most one batch at a
 * time. It stays the same subtask when the adapter replaces a broken instance of the sink's task.
 *
 * <p>No method throws when the sink fails: the error is classified and returned. A subtask that has
 * siblings never waits for the sink, and answers {@link BatchResult#IN_CALL} at once.
 *
 * @param <R> a record that has been converted and transformed for the sink
 */
public interface SinkSubtask<R> {
  /**
   * Puts a batch, and asks the sink to confirm it. The records are of one source topic. Those of
   * each partition come in rising order of offset, but may be older than the records of an earlier
   * batch. After a failure, the sink keeps none of the batch buffered.
   */
  BatchResult deliver(List<R> batch);

  /**
   * Delivers one record as a probe. If the probe fails, the adapter need not check that the record,
   * and not a broken sink task, caused the failure, because a failed probe is never set aside.
   */
  BatchResult probe(R record);

  /**
   * Tries again to get a result for the last batch, which is {@link BatchResult#isPending}. The
   * batch is put now if the sink's task was still starting, and is never put twice by this method.
   */
  BatchResult putOrPollConfirmation();

  /**
   * Like {@link #putOrPollConfirmation}, but for a paused connector. If the batch has yet to be
   * put, it stays unconfirmed.
   */
  BatchResult pollWithoutPutting();

  /**
   * Whether the sink's {@code put} has been given the last batch or probe. It has not if the sink's
   * task failed to start or to open its partitions, or is still starting.
   */
  boolean wasLastBatchPut();

  /**
   * Gives up a batch that has no result, and waits for the replaced instances of the sink's task to
   * stop. Until then they may still write records that they never confirmed.
   *
   * @return {@link BatchResult#CONFIRMED} once none of them can write, and otherwise the state of
   *     the call that is awaited
   */
  BatchResult stopUnconfirmedWrites();
}
