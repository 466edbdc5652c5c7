package io.sidetrack.connect.cli.fleet;

import io.sidetrack.connect.cli.fleet.ConnectorPlan.Action;
import io.sidetrack.connect.cli.io.BadInputException;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.cli.io.Terminal;
import io.sidetrack.connect.cli.option.FleetOptions;
import io.sidetrack.connect.cli.output.HumanFormat;
import io.sidetrack.connect.cli.wrap.TopicAndAclSetup;
import io.sidetrack.connect.cli.wrap.WorkerSettings;
import io.sidetrack.connect.config.WrapperClass;
import io.sidetrack.connect.rest.ConnectRestClient;
import io.sidetrack.connect.rest.ConnectorInfo;
import io.sidetrack.connect.text.CommaLists;
import io.sidetrack.connect.version.Version;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.kafka.connect.errors.ConnectException;

/** The connectors that one {@code wrap} or {@code unwrap} names, and what it can do with them. */
public final class Fleet implements AutoCloseable {
  private static final int NAMES_SHOWN = 10;

  /** A worker gives up on a request after 90 s, and its answer says more than a timeout would. */
  private static final Duration REQUEST_PATIENCE = Duration.ofSeconds(100);

  private final FleetOptions options;
  private final WorkerSettings worker;
  private final FleetPrinter printer;
  private final ConnectRestClient connect;
  private final StateDirectory saved;
  private final Map<String, ConnectorInfo> all;
  private final List<ConnectorInfo> selected;
  private final KafkaClusters clusters;

  /**
   * Asks Connect for its connectors.
   *
   * @param names the connectors' names; empty with {@code --all}
   * @param clientSettings the Kafka client settings from the command line, which may be empty
   */
  public Fleet(
      FleetOptions options,
      List<String> names,
      WorkerSettings worker,
      Map<String, String> clientSettings,
      FleetPrinter printer) {
    if (options.all() != names.isEmpty()) {
      throw new BadInputException("Name the connectors or give --all, but not both.");
    }
    this.options = options;
    this.worker = worker;
    this.printer = printer;
    connect =
        options
            .connect()
            .client(REQUEST_PATIENCE)
            .orElseThrow(() -> new BadInputException("Name a worker with --connect-url URL."));
    saved = new StateDirectory(options.stateDir(), connect.kafkaClusterId());
    all = connect.connectors();
    selected = select(names);
    clusters = new KafkaClusters(clientSettings, worker);
  }

  private List<ConnectorInfo> select(List<String> names) {
    if (all.isEmpty()) {
      throw new ConnectException("Connect at " + connect.url() + " has no connectors.");
    }
    List<String> unknown = names.stream().filter(name -> !all.containsKey(name)).toList();
    if (!unknown.isEmpty()) {
      throw new ConnectException(
          "Connect has no connector named '%s'. It has: %s."
              .formatted(
                  String.join("' or '", unknown), CommaLists.joinFirst(NAMES_SHOWN, all.keySet())));
    }
    return all.values().stream().filter(c -> names.isEmpty() || names.contains(c.name())).toList();
  }

  /**
   * Plans the wrapping, applies it if the options say so, and returns the exit code.
   *
   * @param applyOptions adds the settings from the command line to a plain config
   */
  public int wrap(UnaryOperator<Map<String, String>> applyOptions, TopicPrefixOption prefix) {
    requirePlugin();
    return planAndApply(wrapRewriter(applyOptions, prefix));
  }

  /** Plans the unwrapping, applies it if the options say so, and returns the exit code. */
  public int unwrap() {
    return planAndApply(new UnwrapRewriter(saved, clusters));
  }

  /**
   * Returns the connectors that are wrapped or can be, for {@code --setup}. The worker validates
   * nothing here, because it would report the very rights that are about to be granted.
   */
  public List<TopicAndAclSetup.Connector> connectorsToSetUp(
      UnaryOperator<Map<String, String>> applyOptions, TopicPrefixOption prefix) {
    FleetPlanner planner =
        new FleetPlanner(connect, clusters, saved, wrapRewriter(applyOptions, prefix));
    List<TopicAndAclSetup.Connector> connectors = new ArrayList<>();
    for (ConnectorInfo connector : selected) {
      ConnectorPlan plan = planner.plan(connector);
      plan.wrappedConfig()
          .ifPresentOrElse(
              wrapped ->
                  connectors.add(new TopicAndAclSetup.Connector(wrapped, matchedTopics(wrapped))),
              () ->
                  printer.note(
                      "Left out " + plan.name() + ". " + ConnectorResult.of(plan).detail()));
    }
    if (connectors.isEmpty()) {
      throw new ConnectException("None of these connectors can be wrapped.");
    }
    return connectors;
  }

  private List<String> matchedTopics(Map<String, String> wrapped) {
    try (ConnectorInKafka kafka = clusters.open(wrapped)) {
      return kafka.settings().topicsRegex() == null ? List.of() : kafka.sourceTopics();
    }
  }

  private WrapRewriter wrapRewriter(
      UnaryOperator<Map<String, String>> applyOptions, TopicPrefixOption prefix) {
    return new WrapRewriter(applyOptions, prefix, worker, clusters, new TopicUses(all.values()));
  }

  /**
   * Release 0.1.0 refuses a setting that {@code wrap} makes, and its validation checks no topic.
   */
  private void requirePlugin() {
    List<String> versions = connect.pluginVersions(WrapperClass.NAME);
    if (versions.stream().allMatch("0.1.0"::equals)) {
      throw new ConnectException(
          "The worker at %s has %s. Put Sidetrack %s in the plugin.path of every worker, and restart them."
              .formatted(
                  connect.url(),
                  versions.isEmpty() ? "no Sidetrack plugin" : "only Sidetrack 0.1.0",
                  Version.CURRENT));
    }
  }

  private int planAndApply(ConfigRewriter rewriter) {
    requireLastingChanges();
    Direction direction = rewriter.direction();
    FleetPlanner planner = new FleetPlanner(connect, clusters, saved, rewriter);
    List<ConnectorPlan> plans = selected.stream().map(planner::planAndValidate).toList();
    printer.printNotes(plans);
    warnOfOtherUnfinishedChanges();
    List<ConnectorResult> planned = plans.stream().map(ConnectorResult::of).toList();
    long changes =
        plans.stream()
            .filter(
                p -> p.action() == Action.CHANGE || saved.unfinishedChange(p.name()).isPresent())
            .count();
    if (!options.apply() || changes == 0) {
      printer.printResult(planned, direction);
      printer.note("Nothing was changed." + (changes == 0 ? "" : " Add --apply to go ahead."));
      return exitCode(planned);
    }
    if (!options.yes()) {
      printer.printPreview(planned, direction);
      if (!Terminal.confirm(
          "Stop, %s and resume %s, one at a time?"
              .formatted(direction, HumanFormat.countWithNoun(changes, "connector")))) {
        return ExitCode.ATTENTION;
      }
    }
    return apply(plans, direction);
  }

  @SuppressWarnings("try") // The lock is only held.
  private int apply(List<ConnectorPlan> plans, Direction direction) {
    try (Closeable lock = saved.lock();
        ExitGuard exit =
            new ExitGuard(() -> printer.note("Finishing the present connector before ending."))) {
      printer.note("The old configs are saved in " + saved.folder() + '.');
      List<ConnectorResult> results =
          new PlanApplier(connect, clusters, saved, worker, options.timeout(), printer)
              .apply(plans, direction, exit::isExiting);
      printer.printResult(results, direction);
      return exitCode(results);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void requireLastingChanges() {
    if (worker.isStandalone() || worker.managedByOperator()) {
      throw new BadInputException(
          (worker.isStandalone()
                  ? "A standalone worker forgets changes to its connectors when it restarts."
                  : "Strimzi's operator undoes changes that are made through the REST API.")
              + " Leave out --connect-url, and rewrite each connector's file instead.");
    }
  }

  private void warnOfOtherUnfinishedChanges() {
    for (ConnectorInfo other : all.values()) {
      if (!selected.contains(other)) {
        saved
            .unfinishedChange(other.name())
            .ifPresent(
                change ->
                    printer.note(
                        "Warning: an earlier %s of %s was interrupted, and that connector is %s. Run it again."
                            .formatted(change.direction(), other.name(), other.state())));
      }
    }
  }

  private static int exitCode(List<ConnectorResult> results) {
    return results.stream().anyMatch(result -> result.outcome().needsAttention())
        ? ExitCode.ATTENTION
        : ExitCode.OK;
  }

  @Override
  public void close() {
    clusters.close();
  }
}
