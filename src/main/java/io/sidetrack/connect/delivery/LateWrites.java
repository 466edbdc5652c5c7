package io.sidetrack.connect.delivery;

import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Event;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells of a {@code put} that may have ended after the partition's next owner had written newer
 * records. Only the sink's target could refuse such a write, so all that is left is to say so.
 */
final class LateWrites {
  private static final Logger log = LoggerFactory.getLogger(LateWrites.class);

  /** Each waits a moment, so that together they take about two seconds. */
  private static final int MOST_LOOKS = 100;

  private final Context context;
  private final Inbox<?> inbox;
  private final Holds holds;

  LateWrites(Context context, Inbox<?> inbox, Holds holds) {
    this.context = context;
    this.inbox = inbox;
    this.holds = holds;
  }

  /** The journal clears a put that was merely slow: our fence comes back before a successor's. */
  void check(List<? extends Lane<?>> closing) {
    for (int i = 0; i < MOST_LOOKS && closing.stream().anyMatch(LateWrites::isUndecided); i++) {
      closing.forEach(Lane::advance);
      inbox.awaitJournal();
    }
    for (Lane<?> lane : closing) {
      if (lane.stalledPut != null) {
        report(lane.stalledPut);
      }
    }
  }

  private static boolean isUndecided(Lane<?> lane) {
    return lane.stalledPut != null && !lane.claim.lost();
  }

  private void report(Address first) {
    String advice =
        "A task stalled in a write and lost its partition, so older records may have overwritten newer ones. To mend that, stop the connector, set its offset for %s back to %d, and resume it."
            .formatted(first.topicPartition(), first.offset());
    log.error(advice);
    holds.announce(context.event(Event.Type.LATE_WRITE).about(first).detail(advice));
  }
}
