package io.sidetrack.connect.cli;

import io.sidetrack.connect.letter.Request;
import io.sidetrack.connect.store.Appender;
import io.sidetrack.connect.triage.Courier;
import io.sidetrack.connect.triage.Errand;
import io.sidetrack.connect.triage.Outcome;
import io.sidetrack.connect.triage.Outcomes;
import io.sidetrack.connect.triage.Triage;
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
record RequestRun(
    Subcommand command, Request.Action action, RequestOptions options, int rate, boolean json) {
  private static final int RECORDS_PREVIEWED = 3;

  /** Returns the command's exit code. */
  int execute(Site context, Plan plan) {
    if (options.dryRun) {
      return new Preview(command.out(), context.codecs(), action).print(plan, json);
    }
    if (plan.size() > 0 && !options.yes && !previewAndConfirm(context, plan)) {
      command.printNote("Nothing was sent.");
      return Exit.ATTENTION;
    }
    String topic = plan.topic();
    Report report =
        topic == null ? sendToConnector(context.admin(), plan) : writeToTopic(context, plan, topic);
    report.print(command.out(), json);
    plan.advice(report.outcomes()).forEach(json ? command::printNote : command::printResult);
    return report.exitCode();
  }

  private boolean previewAndConfirm(Site context, Plan plan) {
    if (Terminal.isPresent()) {
      plan.sample(
          RECORDS_PREVIEWED, new Preview(command.err(), context.codecs(), action)::printStep);
    }
    String target =
        plan.topic() == null
            ? " for connector " + context.admin().connector().name()
            : " to topic " + plan.topic();
    return command.confirm("Really " + action + " " + plan.subject() + target + "?");
  }

  private Report sendToConnector(Triage dlqAdmin, Plan plan) {
    try (Errand session = dlqAdmin.openRequestSession(operatorName(), options.reason, rate)) {
      Outcomes outcomes = session.results();
      sendAll(plan, step -> sendStep(session, step), session::flush, session::sent);
      if (options.answerTimeout.isZero()) {
        return new Report(action, outcomes, "--wait is 0", session.isSureToBeAnswered());
      }
      try (Progress progress = new Progress(command.err(), "Answered", outcomes.size())) {
        String whyPending =
            session.awaitAnswers(
                options.answerTimeout,
                () -> progress.stepTo(outcomes.size() - outcomes.count(Outcome.Kind.PENDING)));
        return new Report(action, outcomes, whyPending, session.isSureToBeAnswered());
      }
    }
  }

  private static void sendStep(Errand session, Step step) {
    if (step instanceof Step.Replay replay) {
      session.replay(replay.item(), replay.bytes(), replay.allowStale());
    } else if (step instanceof Step.Ask ask) {
      session.discardOrRelease(ask.action(), ask.openCase());
    } else if (step instanceof Step.SetAside one) {
      session.skip(one.id());
    } else if (step instanceof Step.SetAsideCause all) {
      session.skip(all.cause());
    } else if (step instanceof Step.Skip skip) {
      session.results().add(skip.result());
    }
  }

  private Report writeToTopic(Site context, Plan plan, String topic) {
    Outcomes outcomes = new Outcomes();
    try (Courier producer = new Courier(context.cluster(), rate)) {
      Consumer<Step> writer =
          step -> {
            if (step instanceof Step.Replay replay) {
              producer.send(new Appender.Item(topic, null, replay.bytes()));
              outcomes.add(new Outcome(step.id(), Outcome.Kind.WRITTEN, ""));
            } else if (step instanceof Step.Skip skip) {
              outcomes.add(skip.result());
            }
          };
      sendAll(plan, writer, producer::flush, producer::written);
    }
    return new Report(action, outcomes, null, true);
  }

  private void sendAll(Plan plan, Consumer<Step> sender, Runnable flush, LongSupplier sent) {
    try (Progress progress = new Progress(command.err(), "Sent", plan.size())) {
      plan.forEach(sender.andThen(step -> progress.step()));
      flush.run();
    } catch (KafkaException e) {
      if (sent.getAsLong() > 0) {
        command.printNote(
            "At least " + Words.count(sent.getAsLong(), "record") + " had been sent before this:");
      }
      throw e;
    }
  }

  /** The audit trail takes the name on trust; Kafka's ACLs decide who may ask. */
  private static String operatorName() {
    return Objects.toString(System.getenv("SIDETRACK_USER"), System.getProperty("user.name"));
  }
}
