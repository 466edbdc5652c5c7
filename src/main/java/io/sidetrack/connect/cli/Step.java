package io.sidetrack.connect.cli;

import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Request;
import io.sidetrack.connect.letter.Wire;
import io.sidetrack.connect.triage.Case;
import io.sidetrack.connect.triage.Item;
import io.sidetrack.connect.triage.Outcome;

/** What a command has decided about one record. */
sealed interface Step {
  Address id();

  /** A discard or a release. */
  record Ask(Request.Action action, Case open) implements Step {
    @Override
    public Address id() {
      return open.id();
    }
  }

  /** A replay of these bytes. */
  record Replay(Item item, Wire bytes, boolean allowStale) implements Step {
    @Override
    public Address id() {
      return item.id();
    }
  }

  /** Nothing is sent, so the outcome is known. */
  record Skip(Outcome outcome) implements Step {
    static Skip unmatched(Address id) {
      return refused(id, "Nothing matches this id: its case may have closed");
    }

    static Skip refused(Address id, String why) {
      return new Skip(new Outcome(id, Outcome.Kind.REFUSED, why));
    }

    @Override
    public Address id() {
      return outcome.id();
    }
  }
}
