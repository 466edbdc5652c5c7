package io.sidetrack.connect.delivery.partition;

import io.sidetrack.connect.delivery.port.StateStore;
import io.sidetrack.connect.delivery.port.StoreException;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.delivery.task.RetryingAsyncCall;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** The group's committed offsets, read from the broker only while something waits for them. */
public final class CommittedOffsetsCache {
  private static final long READ_INTERVAL_MS = 50;

  private final DeliveryContext context;
  private final RetryingAsyncCall call;
  private Map<TopicPartition, StateStore.Commit> latest = Map.of();
  private boolean wanted;
  private long nextRead;

  public CommittedOffsetsCache(DeliveryContext context) {
    this.context = context;
    this.call = new RetryingAsyncCall(context);
  }

  /**
   * The partition's committed offset, or -1 if the commit's metadata does not start with the
   * prefix. The prefix holds the owner's epoch, a number that grows each time the partition is
   * claimed. So a cached commit from before a rewind is never mistaken for a current commit.
   */
  long offset(TopicPartition source, String metadataPrefix) {
    StateStore.Commit commit = latest.get(source);
    return commit != null && commit.metadata().startsWith(metadataPrefix) ? commit.offset() : -1;
  }

  boolean hasMetadata(TopicPartition source, String metadata) {
    StateStore.Commit commit = latest.get(source);
    return commit != null && commit.metadata().equals(metadata);
  }

  public void requestRefresh() {
    wanted = true;
  }

  public void refreshIfRequested() {
    if (wanted && context.isDueElseWakeAt(nextRead)) {
      call.<Map<TopicPartition, StateStore.Commit>>startOrPoll(context.store()::committedOffsets)
          .ifPresent(
              commits -> {
                latest = commits;
                wanted = false;
                nextRead = context.now() + READ_INTERVAL_MS;
                context.wakeAt(0);
              });
    }
  }

  public @Nullable StoreException storeError() {
    return call.storeError();
  }
}
