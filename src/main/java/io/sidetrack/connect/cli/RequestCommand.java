package io.sidetrack.connect.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sidetrack.connect.letter.Asker;
import io.sidetrack.connect.letter.OpenCase;
import io.sidetrack.connect.letter.Request;
import io.sidetrack.connect.store.Appender;
import io.sidetrack.connect.triage.Courier;
import io.sidetrack.connect.triage.Errand;
import io.sidetrack.connect.triage.Filter;
import io.sidetrack.connect.triage.Outcome;
import io.sidetrack.connect.triage.Outcomes;
import io.sidetrack.connect.triage.Triage;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.apache.kafka.common.KafkaException;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** What replay, discard and release share: select, preview, confirm, send, wait and report. */
abstract class RequestCommand extends Subcommand {
  private static final int PREVIEWED = 3;

  @Mixin SelectionOptions which = new SelectionOptions();

  @Option(
      names = "--all",
      description = "Every record that has failed. Waiting ones follow by themselves.")
  private boolean all;

  @Option(names = "--dry-run", description = "Show what would be sent, and send nothing.")
  private boolean dryRun;

  @Option(names = "--reason", paramLabel = "TEXT", description = "Why, for the events topic.")
  private String reason = "";

  @Option(
      names = "--rate",
      paramLabel = "N",
      converter = OptionTypes.Positive.class,
      description = "The most records to send in a second. Default: no limit.")
  private int rate;

  @Option(
      names = "--wait",
      paramLabel = "DURATION",
      converter = OptionTypes.Span.class,
      description = "How long to wait while no outcome comes; 0 to send and leave. Default: 1m.")
  private Duration patience = Duration.ofMinutes(1);

  @Option(
      names = {"-y", "--yes"},
      description = "Do not ask before sending.")
  private boolean yes;

  @Mixin private ConnectionOptions connection = new ConnectionOptions();

  private final Request.Action action;

  RequestCommand(Request.Action action) {
    this.action = action;
  }

  /** Checks the command's own options before any connection is made, and may narrow the filter. */
  abstract Filter prepare(Filter filter);

  abstract Plan plan(Site site, Selection selection, Filter filter);

  @Override
  public final Integer call() {
    Filter filter = checkedFilter();
    try (Site site = Site.open(connection, which.connector())) {
      Plan plan = plan(site, Selection.of(site, which, filter, this::remark), filter);
      if (dryRun) {
        return new Preview(out(), site.codecs(), action).print(plan, connection.json());
      }
      if (plan.size() > 0 && !yes && !confirmed(site, plan)) {
        remark("Nothing was sent.");
        return Exit.ATTENTION;
      }
      String topic = plan.topic();
      Report report = topic == null ? ask(site.triage(), plan) : write(site, plan, topic);
      report.print(out(), connection.json());
      return report.exitCode();
    }
  }

  private Filter checkedFilter() {
    if (reason.getBytes(UTF_8).length > Asker.MAX_BYTES) {
      throw new BadInputException("--reason may take " + Asker.MAX_BYTES + " bytes at most.");
    }
    Filter filter = prepare(which.filter());
    if (!all && !which.narrows() && filter.ids().isEmpty()) {
      throw new BadInputException(
          "Say which records to " + action + ": ids, --cause, --since, --where, --state or --all.");
    }
    if (!filter.ids().isEmpty() || !filter.states().isEmpty()) {
      return filter;
    }
    // A waiting record has done nothing wrong, so it is corrected or discarded only when named.
    return filter.withStates(
        action == Request.Action.RELEASE
            ? Set.of(OpenCase.State.DEAD)
            : Set.of(OpenCase.State.DEAD, OpenCase.State.RETRYING));
  }

  private boolean confirmed(Site site, Plan plan) {
    if (Terminal.isPresent()) {
      plan.sample(PREVIEWED, new Preview(err(), site.codecs(), action)::printStep);
    }
    String target =
        plan.topic() == null
            ? " for connector " + site.triage().sink().name()
            : " to topic " + plan.topic();
    return agrees("Really " + action + " " + Words.count(plan.size(), "record") + target + "?");
  }

  private Report ask(Triage triage, Plan plan) {
    try (Errand errand = triage.errand(operator(), reason, rate)) {
      Outcomes outcomes = errand.outcomes();
      send(plan, step -> hand(errand, step), errand::flush, errand::sent);
      if (patience.isZero()) {
        return new Report(action, outcomes, "--wait is 0");
      }
      try (Progress progress = new Progress(err(), "Answered", outcomes.size())) {
        String whyPending =
            errand.await(
                patience,
                () -> progress.stepTo(outcomes.size() - outcomes.count(Outcome.Kind.PENDING)));
        return new Report(action, outcomes, whyPending);
      }
    }
  }

  private static void hand(Errand errand, Step step) {
    if (step instanceof Step.Replay replay) {
      errand.replay(replay.item(), replay.bytes(), replay.allowStale());
    } else if (step instanceof Step.Ask ask) {
      errand.ask(ask.action(), ask.open());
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
    return new Report(action, outcomes, null);
  }

  private void send(Plan plan, Consumer<Step> sender, Runnable flush, LongSupplier sent) {
    try (Progress progress = new Progress(err(), "Sent", plan.size())) {
      plan.forEach(sender.andThen(step -> progress.step()));
      flush.run();
    } catch (KafkaException e) {
      if (sent.getAsLong() > 0) {
        remark(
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
