package io.sidetrack.connect.delivery;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.delivery.Stats.Counter;
import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Asker;
import io.sidetrack.connect.letter.Event;
import io.sidetrack.connect.letter.Failure;
import io.sidetrack.connect.letter.JournalEntry;
import io.sidetrack.connect.letter.Letter;
import io.sidetrack.connect.letter.OpenCase.Note;
import io.sidetrack.connect.letter.OpenCase.State;
import io.sidetrack.connect.letter.RawRecord;
import io.sidetrack.connect.letter.Wire;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes every change to one partition's cases: in memory at once, and in Kafka through the outbox.
 */
final class Clerk {
  private static final Logger log = LoggerFactory.getLogger(Clerk.class);

  private final Context context;
  private final TopicPartition source;
  private final Claim claim;
  private final Casebook book;
  private final Outbox outbox;

  Clerk(Context context, TopicPartition source, Claim claim, Casebook book, Outbox outbox) {
    this.context = context;
    this.source = source;
    this.claim = claim;
    this.book = book;
    this.outbox = outbox;
  }

  TopicPartition source() {
    return source;
  }

  /** Opens a case for a source record that must wait behind an older one. */
  void queueUp(Item<?> item) {
    Letter letter = Letter.of(item.record, context.policy.connector(), context.policy.task());
    setAside(item, State.WAITING, new Store.Parcel(1, letter));
  }

  /** Sends a failed record to a retry topic. */
  void retry(Item<?> item, int retryTopic, Letter letter) {
    setAside(item, State.RETRYING, new Store.Parcel(retryTopic, letter));
    context.stats.add(Counter.RETRIED, 1);
    if (letter.asker() != null && letter.attempts() == 1) {
      announce(about(letter, Event.Type.REPLAY_FAILED));
    }
  }

  /** Sends a failed record to the DLQ. */
  void deadLetter(Item<?> item, Letter letter) {
    announceDeath(setAside(item, State.DEAD, new Store.Parcel(Store.Parcel.DLQ, letter)), letter);
  }

  /** Sends a case to the DLQ untried, with its own failure if it has had one. */
  Case bury(Case c, Letter letter, Failure otherwise) {
    Failure failure = requireNonNullElse(letter.failure(), otherwise);
    Letter dead =
        new Letter(
            letter.record(),
            context.policy.connector(),
            context.policy.task(),
            letter.attempts(),
            letter.replays(),
            letter.firstFailure() == 0 ? context.now() : letter.firstFailure(),
            0,
            failure,
            letter.asker(),
            letter.maybeDelivered());
    Case next = c.next(State.DEAD, 0, failure.fingerprint(), c.tombstone());
    book.replace(c, next);
    write(next, new Store.Parcel(Store.Parcel.DLQ, dead));
    announceDeath(next, dead);
    return next;
  }

  private Case setAside(Item<?> item, State state, Store.Parcel parcel) {
    Letter letter = parcel.letter();
    String fingerprint = letter.failure() == null ? null : letter.failure().fingerprint();
    Case before = item.openCase;
    Case c;
    if (before == null) {
      c =
          new Case(
              item.slot(),
              item.keyHash(context.keys),
              context.now(),
              state,
              letter.due(),
              fingerprint,
              item.tombstone());
      book.add(c);
      context.commitWanted(true);
    } else {
      c = before.next(state, letter.due(), fingerprint, item.tombstone());
      book.replace(before, c);
    }
    write(c, parcel);
    return c;
  }

  private void write(Case c, Store.Parcel parcel) {
    outbox.shelve(parcel, at -> book.shelve(c, at));
    journal(c);
  }

  private void announceDeath(Case c, Letter letter) {
    Event.Builder event = about(letter, Event.Type.DEAD_LETTER).since(c.since);
    outbox.announce(() -> event.letter(c.at()).build());
    context.stats.add(Counter.DEAD_LETTERED, 1);
  }

  /** Skips a failed record, as a user's rule asks. */
  void drop(Item<?> item, Letter letter) {
    announce(about(letter, Event.Type.DROPPED));
    context.stats.add(Counter.DROPPED, 1);
    if (item.openCase != null) {
      close(item.openCase, Event.Outcome.DISCARDED, letter.asker());
    }
  }

  /**
   * Takes note of a record that the sink has confirmed. The cases that it passed are marked first,
   * and it is closed or committed last: if a crash comes between, it is delivered again.
   */
  void delivered(Item<?> item) {
    if (!book.order.isEmpty()) {
      for (Case passed : book.order.passedBy(item.keyHash(context.keys), item.slot())) {
        if (book.order.supersedes(item.tombstone())) {
          close(passed, Event.Outcome.SUPERSEDED, null);
        } else {
          overtake(passed);
        }
      }
    }
    settled(item);
  }

  /** Closes the item's case, if it has one. A record that a transform dropped passes nothing. */
  void settled(Item<?> item) {
    if (item.openCase != null) {
      close(item.openCase, Event.Outcome.DELIVERED, item.asker());
    }
  }

  void overtake(Case c) {
    if (!c.overtaken()) {
      book.mark(c, Case::markOvertaken);
      journal(c);
    }
  }

  void release(Case c, @Nullable Asker asker) {
    book.mark(c, Case::markReleased);
    announce(context.event(Event.Type.RELEASED).about(origin(c)).asker(asker));
    journal(c);
  }

  /** Makes the bytes of a replay request the case's own, due at once. */
  void reopen(Case c, Note replay) {
    Case next = c.next(State.RETRYING, 0, c.fingerprint(), replay.tombstone());
    book.shelve(next, replay.at());
    book.replace(c, next);
    journal(next);
  }

  /** Opens a case for a foreign or archived letter, whose bytes are those of its request. */
  void adopt(long slot, Address at, RawRecord record) {
    Wire wire = record.wire();
    Case c =
        new Case(
            slot,
            context.keys.hashAdopted(wire.key()),
            context.now(),
            State.RETRYING,
            0,
            null,
            wire.value() == null);
    c.markOvertaken();
    book.shelve(c, at);
    book.originOffset(c, record.origin().offset());
    book.add(c);
    journal(c);
  }

  /** A topic that was made anew reuses its offsets, so another record's letter may lie there. */
  void useOrExpire(Case c, Optional<Letter> found, Consumer<Letter> use) {
    found.filter(letter -> letter.origin().equals(origin(c))).ifPresentOrElse(use, () -> expire(c));
  }

  void expire(Case c) {
    log.error(
        "{} expired: its bytes at {} were deleted before it was delivered. Check that topic's retention",
        origin(c),
        c.at());
    close(c, Event.Outcome.EXPIRED, null);
  }

  void close(Case c, Event.Outcome outcome, @Nullable Asker asker) {
    Address origin = origin(c);
    Note unanswered = book.notes.remove(c.slot);
    if (unanswered != null) {
      refuse(origin, unanswered.asker(), "The case closed as " + outcome + " first");
    }
    book.remove(c);
    Event.Builder event =
        context.event(Event.Type.CLOSED).about(origin).outcome(outcome).asker(asker).since(c.since);
    outbox.announce(() -> (c.dead() ? event.letter(c.at()) : event).build());
    rewrite(c.slot);
    context.stats.add(counterOf(outcome), 1);
  }

  void refuse(Address origin, @Nullable Asker asker, String why) {
    announce(context.event(Event.Type.REFUSED).about(origin).asker(asker).detail(why));
  }

  /** Journals the slot as memory has it: its open case, or that it has none. */
  void rewrite(long slot) {
    Case c = book.get(slot);
    if (c == null) {
      outbox.record(() -> new JournalEntry.Case(source, claim.stamp(), slot, null));
    } else {
      journal(c);
    }
  }

  void journal(Case c) {
    long offset = book.originOffset(c);
    Note note = book.notes.get(c.slot);
    outbox.record(
        () -> new JournalEntry.Case(source, claim.stamp(), c.slot, c.toEntry(offset, note)));
  }

  Address origin(Case c) {
    return new Address(source, book.originOffset(c));
  }

  private Event.Builder about(Letter letter, Event.Type type) {
    return context
        .event(type)
        .about(letter.origin())
        .cause(requireNonNull(letter.failure()))
        .asker(letter.asker())
        .count(letter.attempts());
  }

  private void announce(Event.Builder event) {
    outbox.announce(event::build);
  }

  private static Counter counterOf(Event.Outcome outcome) {
    return switch (outcome) {
      case DELIVERED -> Counter.RECOVERED;
      case SUPERSEDED -> Counter.SUPERSEDED;
      case DISCARDED -> Counter.DISCARDED;
      case ARCHIVED -> Counter.ARCHIVED;
      case EXPIRED -> Counter.EXPIRED;
    };
  }
}
