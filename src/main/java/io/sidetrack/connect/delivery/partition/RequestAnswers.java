package io.sidetrack.connect.delivery.partition;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.delivery.cases.Case;
import io.sidetrack.connect.delivery.cases.CaseIndex;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.delivery.task.PendingWrites;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.CaseRequests;
import io.sidetrack.connect.letter.journal.OpenCase.Cancellation;
import io.sidetrack.connect.letter.journal.OpenCase.Note;
import io.sidetrack.connect.letter.journal.OpenCase.UntriedReplay;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.letter.record.Requester;
import io.sidetrack.connect.text.Quoting;
import java.util.Objects;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes sure that each operator's request gets exactly one outcome. A request that is carried out
 * is answered by the event of the change that it made, which names its requester. This class
 * answers every other request with a {@code refused} event, at the moment when the request is
 * removed from its case.
 */
public final class RequestAnswers {
  private static final Logger log = LoggerFactory.getLogger(RequestAnswers.class);

  private final DeliveryContext context;
  private final TopicPartition source;
  private final CaseIndex cases;
  private final PendingWrites writes;

  RequestAnswers(
      DeliveryContext context, TopicPartition source, CaseIndex cases, PendingWrites writes) {
    this.context = context;
    this.source = source;
    this.cases = cases;
    this.writes = writes;
  }

  /** Answers a request with a refusal. The origin is null if the request names no one record. */
  public void refuse(@Nullable RecordAddress origin, @Nullable Requester requester, String why) {
    writes.addEvent(newRefusal(origin, requester, why)::build);
  }

  /** Answers an accepted request that a later request has withdrawn or replaced. */
  public void onNoteCancelled(Case c, Note ended, Note later) {
    publishCancellation(
        c, ended, later.asker(), later.action() != OperatorRequest.Action.WITHDRAW, "");
  }

  /**
   * Removes the case's cancellation. If that ended an untried replay, the replay is removed and
   * answered too, and is returned.
   */
  @Nullable UntriedReplay onCancellationFinished(Case c) {
    CaseRequests requests = cases.requests().get(c.slot());
    Cancellation cancellation = requireNonNull(requests.cancellation());
    UntriedReplay replay = requests.replay();
    cases.requests().set(c.slot(), new CaseRequests(requests.note(), null, null));
    if (replay != null) {
      publishCancellation(
          c,
          replay.request(),
          cancellation.asker(),
          cancellation.replaced(),
          c.wasPutInThisState()
              ? ". An unconfirmed put may have written the record, so look in the target"
              : "");
    }
    return replay;
  }

  /**
   * Removes the case's untried replay, if it has one, because the case is moving to another state.
   *
   * @param answered the requester that the event of the move names
   */
  void onReplayTried(Case c, @Nullable Requester answered) {
    endReplay(c, answered, "The record was skipped first, by " + Requester.nameOf(answered));
  }

  /**
   * Removes all the requests of a case that is closing, and returns the requester that the {@code
   * closed} event is to name. A case that is superseded or expires has nobody who closed it, so the
   * event then answers the case's oldest request.
   */
  @Nullable Requester onCaseClosed(Case c, Event.Outcome outcome, @Nullable Requester closer) {
    CaseRequests requests = cases.requests().get(c.slot());
    if (requests.equals(CaseRequests.NONE)) {
      return closer;
    }
    Requester answered = closer;
    if (outcome == Event.Outcome.SUPERSEDED || outcome == Event.Outcome.EXPIRED) {
      Note oldest =
          requests.replay() == null
              ? cases.requests().notes().remove(c.slot())
              : requests.replay().request();
      answered = oldest == null ? null : oldest.asker();
    }
    String why = "The case closed as " + outcome + " first";
    endReplay(c, answered, why);
    Note note = cases.requests().get(c.slot()).note();
    if (note != null) {
      refuse(originOf(c), note.asker(), why);
    }
    cases.requests().set(c.slot(), CaseRequests.NONE);
    return answered;
  }

  private void endReplay(Case c, @Nullable Requester answered, String whyOtherwise) {
    CaseRequests requests = cases.requests().get(c.slot());
    UntriedReplay replay = requests.replay();
    if (replay == null) {
      return;
    }
    Cancellation cancellation = requests.cancellation();
    cases.requests().set(c.slot(), new CaseRequests(requests.note(), null, cancellation));
    if (!Objects.equals(replay.request().asker(), answered)) {
      refuse(originOf(c), replay.request().asker(), whyOtherwise);
    }
    if (cancellation != null && !cancellation.replaced()) {
      refuse(
          originOf(c),
          cancellation.asker(),
          "The replay had its outcome before it could be withdrawn");
    }
  }

  private void publishCancellation(
      Case c, Note ended, @Nullable Requester by, boolean replaced, String warning) {
    String why =
        "%s %s the %s%s"
            .formatted(
                Requester.nameOf(by), replaced ? "replaced" : "withdrew", ended.action(), warning);
    Event.Builder event = newRefusal(originOf(c), ended.asker(), why).action(ended.action());
    writes.addEvent((replaced ? event.replacedBy(by) : event.withdrawnBy(by))::build);
  }

  private Event.Builder newRefusal(
      @Nullable RecordAddress origin, @Nullable Requester requester, String why) {
    log.debug(
        "Refusing a request about {}: {}", origin == null ? source : origin, Quoting.oneLine(why));
    Event.Builder event =
        context.newEvent(Event.Type.REFUSED).topic(source.topic()).asker(requester).detail(why);
    return origin == null ? event : event.about(origin);
  }

  private RecordAddress originOf(Case c) {
    return new RecordAddress(source, cases.originOffset(c));
  }
}
