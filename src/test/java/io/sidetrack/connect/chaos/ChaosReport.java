package io.sidetrack.connect.chaos;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import io.sidetrack.connect.chaos.PaymentProducer.Sent;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.promises.Promise;
import io.sidetrack.connect.promises.RunHistory;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The outcome of a chaos run: its counts, and the promises that it broke. */
final class ChaosReport {
  private static final int EXAMPLES = 5;

  private final RunHistory history;
  private final List<Sent> sent;
  private final List<String> broken = new ArrayList<>();
  private final Map<Long, Integer> newest = new HashMap<>();
  private long staleBeforeRewind;
  private long staleAtEnd;

  /**
   * @param rows the serial number in each account's final row
   */
  ChaosReport(RunHistory history, List<Sent> sent, Map<Long, Integer> rows) {
    this.history = history;
    this.sent = sent;
    Promise.checkAll(history).forEach((promise, examples) -> broken.add(promise + ": " + examples));
    checkNoCaseVanished();
    checkRows(rows);
  }

  /** Returns the ways in which promises were broken, which is an empty list if all were kept. */
  List<String> broken() {
    return broken;
  }

  long deadLetters() {
    return history.deadLetters.stream().map(FailedRecord::origin).distinct().count();
  }

  long replayedAndDelivered() {
    return history.corrections.keySet().stream().filter(history::wasConfirmed).count();
  }

  /**
   * Checks that no case disappeared. A chaos run archives nothing, so a dead letter in the DLQ does
   * not excuse a missing case.
   */
  private void checkNoCaseVanished() {
    List<RecordAddress> gone =
        history.sent.keySet().stream()
            .filter(id -> !history.wasConfirmed(id) && !history.wasGivenUp(id))
            .filter(id -> !history.openCases.contains(id))
            .limit(EXAMPLES)
            .toList();
    if (!gone.isEmpty() && history.ordering != Ordering.LATEST) {
      broken.add("Neither delivered, discarded nor open: " + gone);
    }
  }

  /**
   * Checks that the table's rows agree with the log of writes, since the promises check only the
   * log.
   */
  private void checkRows(Map<Long, Integer> rows) {
    Map<RecordAddress, Payment> payments = new HashMap<>();
    sent.forEach(each -> payments.put(each.record().origin(), each.payment()));
    Map<Long, Integer> last = new HashMap<>();
    for (RunHistory.Write write : history.writes) {
      Payment payment = payments.get(write.record().origin());
      last.put(payment.account(), payment.serial());
      newest.merge(payment.account(), payment.serial(), Math::max);
    }
    if (!rows.equals(last)) {
      broken.add("The table does not hold each account's last write");
    }
    staleBeforeRewind = stale(rows).size();
  }

  /**
   * Checks the rows again after the late writes have been repaired. By then no wrong row is
   * excused.
   */
  void checkRowsAfterRewind(Map<Long, Integer> rows) {
    List<Long> stale = stale(rows);
    staleAtEnd = stale.size();
    if (!stale.isEmpty()) {
      broken.add(
          "Accounts that end on an older record: " + stale.stream().limit(EXAMPLES).toList());
    }
  }

  private List<Long> stale(Map<Long, Integer> rows) {
    return newest.keySet().stream()
        .filter(id -> rows.getOrDefault(id, -1) < newest.get(id))
        .toList();
  }

  void print(PrintStream out, String heading) {
    Map<Payment.Kind, Long> kinds =
        sent.stream().collect(groupingBy(each -> each.payment().kind(), counting()));
    long delivered = history.sent.keySet().stream().filter(history::wasConfirmed).count();
    out.printf("%n%s:%n", heading);
    row(out, sent.size(), "records sent");
    row(out, kinds.getOrDefault(Payment.Kind.NEGATIVE, 0L), "  that break a constraint");
    row(out, kinds.getOrDefault(Payment.Kind.GARBAGE, 0L), "  that cannot be decoded");
    row(out, kinds.getOrDefault(Payment.Kind.EARLY, 0L), "  that fail for a while");
    row(out, delivered, "delivered");
    row(out, replayedAndDelivered(), "  by a replay");
    row(out, history.sent.keySet().stream().filter(history::wasGivenUp).count(), "discarded");
    row(out, history.openCases.size(), "left open, because a later record overtook them");
    row(out, deadLetters(), "records were in the DLQ at some time");
    row(out, history.deadLetters.size() - deadLetters(), "further dead letters for those records");
    row(out, history.writes.size() - delivered, "duplicate writes");
    row(
        out,
        history.writes.stream().filter(RunHistory.Write::byFormerOwner).count(),
        "older records written by a worker just after its thaw, each under a late-write event");
    row(out, staleBeforeRewind, "rows that those writes left on an older record");
    row(out, staleAtEnd, "rows on an older record after the rewinds that the events ask for");
    out.println();
    out.println(broken.isEmpty() ? "Every promise was kept." : "Broken:");
    broken.forEach(out::println);
  }

  private static void row(PrintStream out, long count, String what) {
    out.printf(Locale.ROOT, "%,9d  %s%n", count, what);
  }
}
