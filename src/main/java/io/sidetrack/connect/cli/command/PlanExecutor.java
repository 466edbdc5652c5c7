package io.sidetrack.connect.cli.command;

import io.sidetrack.connect.cli.context.CommandContext;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.cli.io.Terminal;
import io.sidetrack.connect.cli.io.TerminalProgressBar;
import io.sidetrack.connect.cli.option.RequestOptions;
import io.sidetrack.connect.cli.output.HumanFormat;
import io.sidetrack.connect.cli.request.CommandPlan;
import io.sidetrack.connect.cli.request.CorrectionWarnings;
import io.sidetrack.connect.cli.request.DeleteGuard;
import io.sidetrack.connect.cli.request.PlanPreview;
import io.sidetrack.connect.cli.request.PlannedAction;
import io.sidetrack.connect.cli.request.RequestNotes;
import io.sidetrack.connect.cli.request.RequestReport;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.letter.record.Requester;
import io.sidetrack.connect.store.kafka.OrderedProducer;
import io.sidetrack.connect.triage.admin.DlqAdmin;
import io.sidetrack.connect.triage.request.RequestResult;
import io.sidetrack.connect.triage.request.RequestResults;
import io.sidetrack.connect.triage.request.RequestSession;
import io.sidetrack.connect.triage.request.ThrottledProducer;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.apache.kafka.common.KafkaException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries out the plan of a replay, discard, release or skip. With {@code --dry-run} it only prints
 * the plan. Otherwise it asks the user to confirm, sends the requests, waits for the connector's
 * answers and prints a report.
 *
 * <p>Requests that have reached Kafka cannot be taken back. So if sending fails partway, it says
 * how many records were sent before it rethrows the exception.
 *
 * @param rate the most records to send in a second; 0 for no limit
 */
record PlanExecutor(
    Subcommand command,
    OperatorRequest.Action action,
    RequestOptions options,
    int rate,
    boolean json) {
  private static final Logger log = LoggerFactory.getLogger(PlanExecutor.class);
  private static final int RECORDS_PREVIEWED = 3;

  /** Returns the command's exit code. */
  int execute(CommandContext context, CommandPlan plan) {
    if (options.dryRun()) {
      log.debug("The {} of {} records is a dry run, so nothing is sent", action, plan.size());
      return new PlanPreview(command.out(), context.codecs(), action).print(plan, json);
    }
    DeleteGuard guard = new DeleteGuard(plan);
    if (plan.size() > 0
        && !options.confirmedInAdvance()
        && !previewAndConfirm(context, plan, guard)) {
      log.debug("The user declined the {}, so nothing is sent", action);
      command.printNote("Nothing was sent.");
      return ExitCode.ATTENTION;
    }
    String topic = plan.topic();
    log.debug(
        "Sending the {} of {} records to {}",
        action,
        plan.size(),
        topic == null ? "the connector" : "topic " + topic);
    RequestReport report =
        topic == null
            ? sendToConnector(context.admin(), plan, guard)
            : writeToTopic(context, plan, guard, topic);
    report.print(command.out(), json);
    if (report.hasPending()) {
      RequestNotes.aboutSinksCommits(context.admin().journal())
          .ifPresent(json ? command::printNote : command::printResult);
    }
    guard.warningsAboutSent().forEach(json ? command::printNote : command::printResult);
    plan.advice(report.results()).forEach(json ? command::printNote : command::printResult);
    return report.exitCode();
  }

  private boolean previewAndConfirm(CommandContext context, CommandPlan plan, DeleteGuard guard) {
    CorrectionWarnings warnings = new CorrectionWarnings();
    if (Terminal.isPresent()) {
      plan.forEachOfFirst(
          RECORDS_PREVIEWED, new PlanPreview(command.err(), context.codecs(), action)::printAction);
      warnings = guard.findWarnings();
      warnings.lines().forEach(command::printNote);
    }
    String target =
        plan.topic() == null
            ? " for connector " + context.admin().connector().name()
            : " to topic " + plan.topic();
    return command.confirm("Really " + action + " " + plan.describeRecords() + target + "?")
        && (plan.allowsDeletes() || confirmDeletes(guard, warnings.deletes()));
  }

  private boolean confirmDeletes(DeleteGuard guard, Set<RecordAddress> deletes) {
    if (deletes.isEmpty()) {
      return true;
    }
    String count = HumanFormat.countWithNoun(deletes.size(), "delete");
    boolean confirmed =
        command.confirm("Sidetrack cannot bring back a deleted row. Really send " + count + "?");
    if (confirmed) {
      guard.allow(deletes);
    }
    return confirmed;
  }

  private RequestReport sendToConnector(DlqAdmin dlqAdmin, CommandPlan plan, DeleteGuard guard) {
    try (RequestSession session =
        dlqAdmin.openRequestSession(Requester.typed(operatorName(), options.reason()), rate)) {
      RequestResults results = session.results();
      sendAll(
          plan,
          guard,
          planned -> sendRequest(session, planned),
          session::flush,
          session::sentCount);
      if (options.answerTimeout().isZero()) {
        return new RequestReport(
            action, results, "--wait is 0", session.arePendingRequestsKnownToBeSupported());
      }
      try (TerminalProgressBar progress =
          new TerminalProgressBar(command.err(), "Answered", results.size())) {
        String whyPending =
            session.awaitAnswers(
                options.answerTimeout(),
                () -> progress.stepTo(results.size() - results.count(RequestResult.Kind.PENDING)));
        return new RequestReport(
            action, results, whyPending, session.arePendingRequestsKnownToBeSupported());
      }
    }
  }

  private static void sendRequest(RequestSession session, PlannedAction planned) {
    if (planned instanceof PlannedAction.Replay replay) {
      session.sendPlannedReplay(replay.item(), replay.bytes(), replay.allowStale());
    } else if (planned instanceof PlannedAction.DiscardOrRelease request) {
      session.discardOrRelease(request.action(), request.openCase());
    } else if (planned instanceof PlannedAction.SkipRecord skip) {
      session.skip(skip.id());
    } else if (planned instanceof PlannedAction.SkipCause skipCause) {
      session.skip(skipCause.cause());
    } else if (planned instanceof PlannedAction.LeaveOut leftOut) {
      session.results().add(leftOut.result());
    }
  }

  private RequestReport writeToTopic(
      CommandContext context, CommandPlan plan, DeleteGuard guard, String topic) {
    RequestResults results = new RequestResults();
    try (ThrottledProducer producer = new ThrottledProducer(context.cluster(), rate)) {
      Consumer<PlannedAction> writer =
          planned -> {
            if (planned instanceof PlannedAction.Replay replay) {
              producer.send(new OrderedProducer.TopicRecord(topic, null, replay.bytes()));
              results.add(new RequestResult(planned.id(), RequestResult.Kind.WRITTEN, ""));
            } else if (planned instanceof PlannedAction.LeaveOut leftOut) {
              results.add(leftOut.result());
            }
          };
      sendAll(plan, guard, writer, producer::flush, producer::writtenCount);
    }
    return new RequestReport(action, results, null, true);
  }

  private void sendAll(
      CommandPlan plan,
      DeleteGuard guard,
      Consumer<PlannedAction> sender,
      Runnable flush,
      LongSupplier sent) {
    try (TerminalProgressBar progress =
        new TerminalProgressBar(command.err(), "Sent", plan.size())) {
      guard.forEach(sender.andThen(planned -> progress.step()));
      flush.run();
    } catch (KafkaException e) {
      if (sent.getAsLong() > 0) {
        command.printNote(
            "At least "
                + HumanFormat.countWithNoun(sent.getAsLong(), "record")
                + " had been sent before this:");
      }
      throw e;
    }
  }

  /**
   * Returns the name that the audit trail shows as the sender of the requests. Nothing verifies
   * this name: Kafka's ACLs decide who may send a request.
   */
  private static String operatorName() {
    return Objects.toString(System.getenv("SIDETRACK_USER"), System.getProperty("user.name"));
  }
}
