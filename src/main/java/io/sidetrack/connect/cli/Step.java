package io.sidetrack.connect.cli;

import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Request;
import io.sidetrack.connect.letter.Wire;
import io.sidetrack.connect.triage.Case;
import io.sidetrack.connect.triage.Item;
import io.sidetrack.connect.triage.Outcome;
import io.sidetrack.connect.triage.SkipTargets;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a command has decided about one record, or about a cause. */
sealed interface Step {
  /** Null for a cause. */
  @Nullable Address id();

  /** This step as a preview shows it, record by record. */
  default List<? extends Step> byRecord() {
    return List.of(this);
  }

  /** A discard or a release. */
  record Ask(Request.Action action, Case openCase) implements Step {
    @Override
    public Address id() {
      return openCase.id();
    }
  }

  /** A replay of these bytes. */
  record Replay(Item item, Wire bytes, boolean allowStale) implements Step {
    @Override
    public Address id() {
      return item.id();
    }
  }

  /** A skip request for a held record or a retrying case. */
  record SetAside(Address id) implements Step {}

  /** The skip requests for each record that fails alone with one cause. */
  record SetAsideCause(SkipTargets.Cause cause) implements Step {
    @Override
    public @Nullable Address id() {
      return null;
    }

    @Override
    public List<SetAside> byRecord() {
      return cause.records().stream().map(SetAside::new).toList();
    }

    /** The records that it is about, as a phrase. */
    String subject() {
      return "each record of %s that fails alone with cause %s"
          .formatted(String.join(", ", cause.topics()), cause.fingerprint());
    }
  }

  /** The record is left out. Nothing is sent, so the outcome is known. */
  record Skip(Outcome result) implements Step {
    static Skip unmatched(Address id) {
      return refused(id, "Nothing matches this id: its case may have closed");
    }

    static Skip refused(Address id, String why) {
      return new Skip(new Outcome(id, Outcome.Kind.REFUSED, why));
    }

    @Override
    public @Nullable Address id() {
      return result.id();
    }
  }
}
