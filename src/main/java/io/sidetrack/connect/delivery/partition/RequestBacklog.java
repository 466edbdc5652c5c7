package io.sidetrack.connect.delivery.partition;

import io.sidetrack.connect.delivery.port.StoreException;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.delivery.task.RetryingAsyncCall;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The requests that were sent before this task owned a partition. The task reads them all before it
 * carries out any request or retries any case. Otherwise it could deliver a record that an operator
 * discarded, or a replay that an operator withdrew, while the connector was stopped.
 */
final class RequestBacklog {
  private static final Logger log = LoggerFactory.getLogger(RequestBacklog.class);

  /**
   * The end is asked for again, because it falls if {@code retry-1} is deleted and created again.
   */
  private static final long QUERY_INTERVAL_MS = 10_000;

  private static final long CHECK_INTERVAL_MS = 20;

  private final DeliveryContext context;
  private final TopicPartition source;
  private final RetryingAsyncCall call;
  private long endOffset = Long.MAX_VALUE;
  private long nextQuery;
  private boolean read;

  RequestBacklog(DeliveryContext context, TopicPartition source) {
    this.context = context;
    this.source = source;
    this.call = new RetryingAsyncCall(context);
  }

  boolean isRead() {
    return read;
  }

  /**
   * Compares the position in retry-1 with the end of the backlog, which the first call asks for.
   */
  void checkProgress() {
    if (read) {
      return;
    }
    if (context.now() >= nextQuery) {
      call.<Long>startOrPoll(() -> context.store().requestsEndOffset(source))
          .ifPresent(
              end -> {
                endOffset = Math.min(endOffset, end);
                nextQuery = context.now() + QUERY_INTERVAL_MS;
              });
    }
    read = context.store().nextUnreadRequestOffset(source) >= endOffset;
    if (read) {
      log.debug("Read the backlog of requests about {}, so they may be carried out", source);
    } else if (call.storeError() == null) {
      context.wakeAt(context.now() + CHECK_INTERVAL_MS);
    }
  }

  @Nullable StoreException storeError() {
    return read ? null : call.storeError();
  }
}
