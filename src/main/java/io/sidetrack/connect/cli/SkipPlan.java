package io.sidetrack.connect.cli;

import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.text.Listing;
import io.sidetrack.connect.text.Quoting;
import io.sidetrack.connect.triage.Outcome;
import io.sidetrack.connect.triage.Outcomes;
import io.sidetrack.connect.triage.SkipTargets;
import io.sidetrack.connect.triage.Triage;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What {@code skip} would do: a step for each named record, or one step for a cause.
 *
 * @param fingerprint that of the cause, in full; null if records were named
 */
record SkipPlan(Triage triage, List<Step> steps, @Nullable String fingerprint) implements Plan {
  private static final int SHOWN = 5;

  static SkipPlan ofRecords(Triage dlqAdmin, List<Address> ids) {
    SkipTargets targets = dlqAdmin.skipTargets();
    List<Step> steps = new ArrayList<>();
    for (Address id : ids) {
      String objection = targets.refusalReason(id);
      steps.add(objection == null ? new Step.SetAside(id) : Step.Skip.refused(id, objection));
    }
    return new SkipPlan(dlqAdmin, steps, null);
  }

  /** Takes a fingerprint or its first digits, in lower case. */
  static SkipPlan ofCause(Triage dlqAdmin, String digits) {
    SkipTargets targets = dlqAdmin.skipTargets();
    SortedSet<String> all = targets.fingerprints();
    List<String> matches = all.stream().filter(each -> each.startsWith(digits)).toList();
    if (matches.size() > 1) {
      throw new BadInputException(
          "--cause %s fits several causes: %s. Give more digits."
              .formatted(digits, Listing.joinFirst(SHOWN, matches)));
    }
    if (matches.isEmpty()) {
      String known = all.isEmpty() ? "" : ". The causes are " + Listing.joinFirst(SHOWN, all);
      String why =
          "No hold and no retrying case has cause %s. %s%s"
              .formatted(digits, targets.describeHeldRecords(), known);
      return new SkipPlan(
          dlqAdmin, List.of(new Step.Skip(new Outcome(null, Outcome.Kind.REFUSED, why))), null);
    }
    String fingerprint = matches.get(0);
    return new SkipPlan(
        dlqAdmin, List.of(new Step.SetAsideCause(targets.cause(fingerprint))), fingerprint);
  }

  /** Counts only what will be sent, so that nobody is asked to confirm a refusal. */
  @Override
  public int size() {
    return (int) steps.stream().filter(step -> !(step instanceof Step.Skip)).count();
  }

  @Override
  public String subject() {
    return steps.get(0) instanceof Step.SetAsideCause all ? all.subject() : Plan.super.subject();
  }

  @Override
  public void sample(int count, Consumer<Step> visitor) {
    steps.stream().flatMap(step -> step.byRecord().stream()).limit(count).forEach(visitor);
  }

  @Override
  public void forEach(Consumer<Step> visitor) {
    steps.forEach(visitor);
  }

  @Override
  public List<String> advice(Outcomes outcomes) {
    List<String> lines = new ArrayList<>();
    List<Address> skipped = outcomes.ids(Outcome.Kind.SKIPPED);
    if (!skipped.isEmpty()) {
      lines.add("Now in the DLQ: " + Listing.joinFirst(SHOWN, skipped) + ".");
      lines.add("Look: " + commandLine("show", skipped));
      lines.add("Replay, once the cause is mended: " + commandLine("replay", skipped));
      lines.add(
          "The replay needs --allow-stale if a later record of the key has reached the sink.");
    }
    triage.skippedCauses().stream()
        .filter(each -> each.fingerprint().equals(fingerprint))
        .forEach(each -> lines.add(HoldText.describe(each)));
    return lines;
  }

  private String commandLine(String name, List<Address> ids) {
    List<String> operands = new ArrayList<>(List.of(triage.connector().name()));
    if (fingerprint == null) {
      ids.forEach(id -> operands.add(id.toString()));
    }
    String options = fingerprint == null ? "" : " --cause " + Quoting.shellWord(fingerprint);
    String words = String.join(" ", operands.stream().map(Quoting::shellWord).toList());
    // Without the separator, a name that begins with a dash would be read as an option.
    return operands.stream().anyMatch(operand -> operand.startsWith("-"))
        ? "sidetrack " + name + options + " -- " + words
        : "sidetrack " + name + " " + words + options;
  }
}
