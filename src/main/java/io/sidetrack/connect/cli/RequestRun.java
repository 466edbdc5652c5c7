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
  private static final int PREVIEWED = 3;

  /** Returns the command's exit code. */
  int carryOut(Site site, Plan plan) {
    if (options.dryRun) {
      return new Preview(command.out(), site.codecs(), action).print(plan, json);
    }
    if (plan.size() > 0 && !options.yes && !confirmed(site, plan)) {
      command.remark("Nothing was sent.");
      return Exit.ATTENTION;
    }
    String topic = plan.topic();
    Report report = topic == null ? ask(site.triage(), plan) : write(site, plan, topic);
    report.print(command.out(), json);
    plan.advice(report.outcomes()).forEach(json ? command::remark : command::say);
    return report.exitCode();
  }

  private boolean confirmed(Site site, Plan plan) {
    if (Terminal.isPresent()) {
      plan.sample(PREVIEWED, new Preview(command.err(), site.codecs(), action)::printStep);
    }
    String target =
        plan.topic() == null
            ? " for connector " + site.triage().sink().name()
            : " to topic " + plan.topic();
    return command.agrees("Really " + action + " " + plan.subject() + target + "?");
  }

  private Report ask(Triage triage, Plan plan) {
    try (Errand errand = triage.errand(operator(), options.reason, rate)) {
      Outcomes outcomes = errand.outcomes();
      send(plan, step -> hand(errand, step), errand::flush, errand::sent);
      if (options.patience.isZero()) {
        return new Report(action, outcomes, "--wait is 0", errand.isSureToBeAnswered());
      }
      try (Progress progress = new Progress(command.err(), "Answered", outcomes.size())) {
        String whyPending =
            errand.await(
                options.patience,
                () -> progress.stepTo(outcomes.size() - outcomes.count(Outcome.Kind.PENDING)));
        return new Report(action, outcomes, whyPending, errand.isSureToBeAnswered());
      }
    }
  }

  private static void hand(Errand errand, Step step) {
    if (step instanceof Step.Replay replay) {
      errand.replay(replay.item(), replay.bytes(), replay.allowStale());
    } else if (step instanceof Step.Ask ask) {
      errand.ask(ask.action(), ask.open());
    } else if (step instanceof Step.SetAside one) {
      errand.skip(one.id());
    } else if (step instanceof Step.SetAsideCause all) {
      errand.skip(all.cause());
    } else if (step instanceof Step.Skip skip) {
      errand.outcomes().add(skip.outcome());
    }
  }

  private Report write(Site site, Plan plan, String topic) {
    Outcomes outcomes = new Outcomes();
    try (Courier courier = new Courier(site.cluster(), rate)) {
      Consumer<Step> writer =
          step -> {
            if (step instanceof Step.Replay replay) {
              courier.send(new Appender.Item(topic, null, replay.bytes()));
              outcomes.add(new Outcome(step.id(), Outcome.Kind.WRITTEN, ""));
            } else if (step instanceof Step.Skip skip) {
              outcomes.add(skip.outcome());
            }
          };
      send(plan, writer, courier::flush, courier::written);
    }
    return new Report(action, outcomes, null, true);
  }

  private void send(Plan plan, Consumer<Step> sender, Runnable flush, LongSupplier sent) {
    try (Progress progress = new Progress(command.err(), "Sent", plan.size())) {
      plan.forEach(sender.andThen(step -> progress.step()));
      flush.run();
    } catch (KafkaException e) {
      if (sent.getAsLong() > 0) {
        command.remark(
            "At least " + Words.count(sent.getAsLong(), "record") + " had been sent before this:");
      }
      throw e;
    }
  }

  /** The audit trail takes the name on trust; Kafka's ACLs decide who may ask. */
  private static String operator() {
    return Objects.toString(System.getenv("SIDETRACK_USER"), System.getProperty("user.name"));
  }
}
