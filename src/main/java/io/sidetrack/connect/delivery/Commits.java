package io.sidetrack.connect.delivery;

import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** The group's committed offsets, read from the broker only while something waits for them. */
final class Commits {
  private static final long READ_INTERVAL_MS = 50;

  private final Context context;
  private final StoreCall call;
  private Map<TopicPartition, Store.Commit> latest = Map.of();
  private boolean wanted;
  private long nextRead;

  Commits(Context context) {
    this.context = context;
    this.call = new StoreCall(context);
  }

  /**
   * The partition's committed offset, or -1 if the last one read does not bear the mark. Each
   * ownership has its own mark, so an answer from before a rewind is never believed.
   */
  long offset(TopicPartition source, String mark) {
    Store.Commit commit = latest.get(source);
    return commit != null && commit.metadata().startsWith(mark) ? commit.offset() : -1;
  }

  void wantFresh() {
    wanted = true;
  }

  void refresh() {
    if (wanted && context.isTime(nextRead)) {
      call.<Map<TopicPartition, Store.Commit>>poll(context.store::committed)
          .ifPresent(
              commits -> {
                latest = commits;
                wanted = false;
                nextRead = context.now() + READ_INTERVAL_MS;
                context.wakeAt(0);
              });
    }
  }

  @Nullable StoreException trouble() {
    return call.trouble();
  }
}
