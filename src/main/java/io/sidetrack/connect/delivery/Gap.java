package io.sidetrack.connect.delivery;

import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Event;
import io.sidetrack.connect.letter.Failure;
import io.sidetrack.connect.letter.Letter;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Settles a partition's cases after records went by unseen: the sink ran unwrapped, someone skipped
 * ahead, or nothing kept order. Any case may have been overtaken, so none may land unasked.
 */
final class Gap {
  private static final Logger log = LoggerFactory.getLogger(Gap.class);
  private static final Failure FAILURE =
      Failure.of(
          "gap",
          "Later records went by while Sidetrack was not keeping order, and may have overtaken this one");

  private final Context context;
  private final Clerk clerk;
  private final StoreCall call;
  private final Deque<Case> left;
  private final boolean archive;

  /**
   * Takes the cases to settle.
   *
   * @param archive whether the source topic was re-created, so that its offsets no longer name them
   */
  Gap(Context context, Clerk clerk, List<Case> cases, boolean archive) {
    this.context = context;
    this.clerk = clerk;
    this.call = new StoreCall(context);
    this.left = new ArrayDeque<>(cases);
    this.archive = archive;
    if (!cases.isEmpty()) {
      log.warn(
          "{}: {}. Its {} open cases go to the DLQ as overtaken; replay them with --allow-stale if they are still wanted",
          clerk.source(),
          archive
              ? "the topic was re-created"
              : "records went by while Sidetrack was not keeping order",
          cases.size());
    }
  }

  /** Settles a window's worth of cases, and says whether none are left. */
  boolean advance() {
    List<Case> some = left.stream().limit(context.policy.windowRecords()).toList();
    List<Address> unburied = some.stream().filter(c -> !c.dead()).map(Case::at).toList();
    Map<Address, Optional<Letter>> letters =
        unburied.isEmpty()
            ? Map.of()
            : call.run(() -> context.store.fetch(unburied, context.policy.windowBytes()))
                .orElse(Map.of());
    some.forEach(c -> left.remove());
    for (int i = some.size() - 1; i >= 0; i--) {
      if (!some.get(i).dead() && !letters.containsKey(some.get(i).at())) {
        left.addFirst(some.get(i));
      }
    }
    for (Case c : some) {
      Optional<Letter> letter = letters.get(c.at());
      if (c.dead()) {
        overtake(c);
      } else if (letter != null) {
        clerk.useOrExpire(c, letter, bytes -> overtake(clerk.bury(c, bytes, FAILURE)));
      }
    }
    if (call.trouble() == null) {
      context.wakeAt(0);
    }
    return left.isEmpty();
  }

  private void overtake(Case c) {
    if (archive) {
      clerk.close(c, Event.Outcome.ARCHIVED, null);
    } else {
      clerk.overtake(c);
    }
  }

  @Nullable StoreException trouble() {
    return call.trouble();
  }
}
