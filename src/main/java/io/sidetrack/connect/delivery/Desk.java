package io.sidetrack.connect.delivery;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.letter.Event;
import io.sidetrack.connect.letter.JournalEntry;
import io.sidetrack.connect.letter.Letter;
import io.sidetrack.connect.letter.OpenCase.Note;
import io.sidetrack.connect.letter.Request;
import java.util.Map;
import java.util.NavigableMap;
import org.jspecify.annotations.Nullable;

/**
 * Operators ask, and the owner decides. A request is first noted on its case, and carried out once
 * the source commit is past the case: before that, a crash would bring the original record back.
 */
final class Desk {
  private final Context context;
  private final Commits commits;

  Desk(Context context, Commits commits) {
    this.context = context;
    this.commits = commits;
  }

  /**
   * Notes the request on its case, or refuses it. After a crash it may be given the same one again.
   */
  void receive(Lane<?> lane, Store.Asked asked) {
    Request request = asked.request();
    Letter letter = request.letter();
    Case c = lane.book.get(request.slot());
    Note noted = lane.book.notes.get(request.slot());
    if (request.slot() == Request.NEW_CASE) {
      adopt(lane, asked);
    } else if (c == null) {
      lane.clerk.refuse(letter.origin(), letter.asker(), "The record has no open case");
    } else if (noted != null) {
      if (!noted.at().equals(asked.at())) {
        lane.clerk.refuse(
            letter.origin(), letter.asker(), "An earlier " + noted.action() + " is still pending");
      }
    } else if (!c.shelved() || !c.at().equals(request.answers())) {
      lane.clerk.refuse(
          letter.origin(),
          letter.asker(),
          "The case has moved on since this letter: look at it again");
    } else {
      boolean tombstone =
          request.action() == Request.Action.REPLAY && letter.record().wire().value() == null;
      lane.book.notes.put(
          c.slot,
          new Note(request.action(), asked.at(), request.allowStale(), tombstone, letter.asker()));
      lane.clerk.journal(c);
    }
  }

  private static void adopt(Lane<?> lane, Store.Asked asked) {
    Request request = asked.request();
    Letter letter = request.letter();
    long slot = JournalEntry.Case.ADOPTED + asked.at().offset();
    if (request.action() != Request.Action.REPLAY) {
      lane.clerk.refuse(letter.origin(), letter.asker(), "The record has no open case");
    } else if (!request.allowStale()) {
      lane.clerk.refuse(
          letter.origin(),
          letter.asker(),
          "A foreign or archived letter may have been overtaken: it needs --allow-stale");
    } else if (lane.book.get(slot) == null) {
      lane.clerk.adopt(slot, asked.at(), letter.record());
    }
  }

  /** Carries out the noted requests that the commit has passed. No window may be in the sink. */
  void carryOut(Lane<?> lane) {
    NavigableMap<Long, Note> notes = lane.book.notes;
    if (notes.isEmpty()) {
      return;
    }
    long committed = lane.claim.committedOffset();
    carryOut(lane, notes.headMap(committed, false));
    carryOut(lane, notes.tailMap(JournalEntry.Case.ADOPTED, true));
    Long next = notes.ceilingKey(committed);
    if (next != null && next < lane.position()) {
      context.commitWanted(true);
      commits.wantFresh();
    }
  }

  private void carryOut(Lane<?> lane, NavigableMap<Long, Note> ready) {
    while (!ready.isEmpty() && lane.flowing()) {
      Map.Entry<Long, Note> entry = ready.pollFirstEntry();
      Case c = requireNonNull(lane.book.get(entry.getKey()));
      Note note = entry.getValue();
      String refusal = refusal(c, note);
      if (refusal != null) {
        lane.clerk.refuse(lane.clerk.origin(c), note.asker(), refusal);
        lane.clerk.journal(c);
        continue;
      }
      switch (note.action()) {
        case REPLAY -> lane.clerk.reopen(c, note);
        case DISCARD -> lane.clerk.close(c, Event.Outcome.DISCARDED, note.asker());
        case RELEASE -> lane.clerk.release(c, note.asker());
      }
    }
  }

  private static @Nullable String refusal(Case c, Note note) {
    if (note.action() == Request.Action.REPLAY && c.overtaken() && !note.allowStale()) {
      return "A later record of its key has reached the sink: a replay needs --allow-stale";
    }
    if (note.action() == Request.Action.RELEASE && !c.dead()) {
      return "Only a dead case can be released, and this one is " + c.state();
    }
    return null;
  }
}
