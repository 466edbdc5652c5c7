package io.sidetrack.connect.cli.command;

import io.sidetrack.connect.cli.context.CommandContext;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.cli.io.Terminal;
import io.sidetrack.connect.cli.io.TerminalProgressBar;
import io.sidetrack.connect.cli.option.RequestOptions;
import io.sidetrack.connect.cli.output.HumanFormat;
import io.sidetrack.connect.cli.request.CommandPlan;
import io.sidetrack.connect.cli.request.PlanPreview;
import io.sidetrack.connect.cli.request.PlannedAction;
import io.sidetrack.connect.cli.request.RequestReport;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.store.kafka.OrderedProducer;
import io.sidetrack.connect.triage.DlqAdmin;
import io.sidetrack.connect.triage.request.RequestResult;
import io.sidetrack.connect.triage.request.RequestResults;
import io.sidetrack.connect.triage.request.RequestSession;
import io.sidetrack.connect.triage.request.ThrottledProducer;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.apache.kafka.common.KafkaException;

/**
 * What every command that sends requests does with its plan: preview, confirm, send, wait and
 * report.
 *
 * @param rate the most records to send in a second; 0 for no limit
 */
record PlanExecutor(
    Subcommand command,
    OperatorRequest.Action action,
    RequestOptions options,
    int rate,
    boolean json) {
  private static final int RECORDS_PREVIEWED = 3;

  /** Returns the command's exit code. */
  int execute(CommandContext context, CommandPlan plan) {
    if (options.dryRun) {
      return new PlanPreview(command.out(), context.codecs(), action).print(plan, json);
    }
    if (plan.size() > 0 && !options.yes && !previewAndConfirm(context, plan)) {
      command.printNote("Nothing was sent.");
      return ExitCode.ATTENTION;
    }
    String topic = plan.topic();
    RequestReport report =
        topic == null ? sendToConnector(context.admin(), plan) : writeToTopic(context, plan, topic);
    report.print(command.out(), json);
    plan.advice(report.results()).forEach(json ? command::printNote : command::printResult);
    return report.exitCode();
  }

  private boolean previewAndConfirm(CommandContext context, CommandPlan plan) {
    if (Terminal.isPresent()) {
      plan.sample(
          RECORDS_PREVIEWED, new PlanPreview(command.err(), context.codecs(), action)::printAction);
    }
    String target =
        plan.topic() == null
            ? " for connector " + context.admin().connector().name()
            : " to topic " + plan.topic();
    return command.confirm("Really " + action + " " + plan.subject() + target + "?");
  }

  private RequestReport sendToConnector(DlqAdmin dlqAdmin, CommandPlan plan) {
    try (RequestSession session =
        dlqAdmin.openRequestSession(operatorName(), options.reason, rate)) {
      RequestResults results = session.results();
      sendAll(plan, planned -> sendRequest(session, planned), session::flush, session::sent);
      if (options.answerTimeout.isZero()) {
        return new RequestReport(action, results, "--wait is 0", session.isSureToBeAnswered());
      }
      try (TerminalProgressBar progress =
          new TerminalProgressBar(command.err(), "Answered", results.size())) {
        String whyPending =
            session.awaitAnswers(
                options.answerTimeout,
                () -> progress.stepTo(results.size() - results.count(RequestResult.Kind.PENDING)));
        return new RequestReport(action, results, whyPending, session.isSureToBeAnswered());
      }
    }
  }

  private static void sendRequest(RequestSession session, PlannedAction planned) {
    if (planned instanceof PlannedAction.Replay replay) {
      session.replay(replay.item(), replay.bytes(), replay.allowStale());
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

  private RequestReport writeToTopic(CommandContext context, CommandPlan plan, String topic) {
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
      sendAll(plan, writer, producer::flush, producer::written);
    }
    return new RequestReport(action, results, null, true);
  }

  private void sendAll(
      CommandPlan plan, Consumer<PlannedAction> sender, Runnable flush, LongSupplier sent) {
    try (TerminalProgressBar progress =
        new TerminalProgressBar(command.err(), "Sent", plan.size())) {
      plan.forEach(sender.andThen(planned -> progress.step()));
      flush.run();
    } catch (KafkaException e) {
      if (sent.getAsLong() > 0) {
        command.printNote(
            "At least "
                + HumanFormat.count(sent.getAsLong(), "record")
                + " had been sent before this:");
      }
      throw e;
    }
  }

  /** The audit trail takes the name on trust; Kafka's ACLs decide who may ask. */
  private static String operatorName() {
    return Objects.toString(System.getenv("SIDETRACK_USER"), System.getProperty("user.name"));
  }
}
