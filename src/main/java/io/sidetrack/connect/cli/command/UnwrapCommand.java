package io.sidetrack.connect.cli.command;

import io.sidetrack.connect.cli.fleet.Fleet;
import io.sidetrack.connect.cli.fleet.FleetPrinter;
import io.sidetrack.connect.cli.io.BadInputException;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.cli.io.InputFile;
import io.sidetrack.connect.cli.io.TerminalEscaper;
import io.sidetrack.connect.cli.option.ConnectionOptions;
import io.sidetrack.connect.cli.option.FleetOptions;
import io.sidetrack.connect.cli.output.JsonOutput;
import io.sidetrack.connect.cli.wrap.BufferedOffsets;
import io.sidetrack.connect.cli.wrap.ConfigUnwrapper;
import io.sidetrack.connect.cli.wrap.ConnectorFile;
import io.sidetrack.connect.cli.wrap.RewriteResult;
import io.sidetrack.connect.cli.wrap.UnwrapOffsets;
import io.sidetrack.connect.delegate.DelegateConfig;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.triage.admin.DlqAdmin;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.JournalView;
import io.sidetrack.connect.triage.query.WrappedConnector;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * {@code sidetrack unwrap}: unwraps running connectors through Connect's REST API, or prints one
 * sink's plain config and the offsets from which it must start.
 */
@Command(
    name = "unwrap",
    customSynopsis = {
      "sidetrack unwrap NAME... | --all --connect-url URL [--apply]",
      "       sidetrack unwrap NAME --config FILE | --only offsets"
    },
    description = {
      "Run sinks without Sidetrack again, or print what that needs.",
      "A sink needs its plain config, and a rewind to the records still retrying or waiting. A sink that keeps its own offsets is moved past its dead letters instead. With"
          + " --connect-url it prints a plan, and with --apply it carries that out, one connector at"
          + " a time. Otherwise it prints the config and the offsets request, and changes nothing."
    })
public final class UnwrapCommand extends Subcommand {
  enum Part {
    CONFIG,
    OFFSETS
  }

  private static final String NEXT_STEPS =
      " PATCH /connectors/%1$s/offsets with this request, PUT the plain config, and resume.";

  @Parameters(arity = "0..*", paramLabel = "NAME", description = "The wrapped connectors' names.")
  private List<String> names = new ArrayList<>();

  @Mixin private FleetOptions fleetOptions = new FleetOptions();

  @Option(
      names = "--worker-config",
      paramLabel = "FILE",
      description =
          "With --connect-url: the worker's properties, if its config providers are needed to reach"
              + " Kafka.")
  private @Nullable Path workerConfig;

  @Option(
      names = "--config",
      paramLabel = "FILE",
      description =
          "Its config, as JSON, .properties or a Strimzi KafkaConnector; - for standard input.")
  private @Nullable Path file;

  @Option(
      names = "--only",
      paramLabel = "PART",
      description = "Print only the 'config' or the 'offsets', ready to send.")
  private @Nullable Part only;

  @Mixin private ConnectionOptions connection = new ConnectionOptions();

  private final Map<String, Object> jsonParts = new LinkedHashMap<>();
  private final List<String> textParts = new ArrayList<>();
  private final List<String> notes = new ArrayList<>();

  @Override
  public Integer call() {
    boolean printsParts = file != null || only != null;
    if (!fleetOptions.asksForConnect(!printsParts)) {
      if (names.size() != 1) {
        throw new BadInputException("Name one connector, or add --connect-url URL for several.");
      }
      return printParts(names.get(0));
    }
    if (printsParts) {
      throw new BadInputException(
          "--config and --only print what you then send to Connect. Leave them out, or leave out"
              + " --connect-url, --all and --apply.");
    }
    try (Fleet fleet =
        new Fleet(
            fleetOptions,
            names,
            WrapCommand.readWorkerSettings(workerConfig),
            connection.givenClientSettings(),
            new FleetPrinter(out(), err(), connection.json()))) {
      return fleet.unwrap();
    }
  }

  private int printParts(String connector) {
    if (only != Part.OFFSETS) {
      addPlainConfigToOutput(connector);
    }
    boolean complete = only == Part.CONFIG || addOffsetsRequestToOutput(connector);
    notes.forEach(note -> err().println(TerminalEscaper.escapeLine(note)));
    if (connection.json()) {
      out()
          .println(
              JsonOutput.toPrettyJson(
                  only == null ? jsonParts : jsonParts.values().iterator().next()));
    } else {
      out().print(TerminalEscaper.escapeBlock(String.join("\n", textParts)));
    }
    return complete ? ExitCode.OK : ExitCode.ATTENTION;
  }

  private void addPlainConfigToOutput(String connector) {
    if (file == null) {
      throw new BadInputException(
          "Only Connect has the config. Add --connect-url URL. Or save GET /connectors/NAME/config and"
              + " add --config FILE, or add --only offsets.");
    }
    ConnectorFile wrapped =
        ConnectorFile.read(WrapCommand.inputFileName(file), InputFile.read(file), connector);
    String nameInFile = wrapped.config().getOrDefault("name", connector).strip();
    if (!nameInFile.equals(connector)) {
      throw new BadInputException(
          "%s is the config of %s, not of %s."
              .formatted(WrapCommand.inputFileName(file), nameInFile, connector));
    }
    RewriteResult plain = ConfigUnwrapper.unwrap(wrapped.config(), connector);
    jsonParts.put("config", plain.config());
    textParts.add(connection.json() ? "" : WrapCommand.renderConfigFile(wrapped, plain.config()));
    notes.addAll(plain.notes());
    if (only == Part.CONFIG) {
      notes.add(
          new DelegateConfig(wrapped.config()).isBuffered()
              ? "Set the sink's offsets before it runs, or it may repeat a replayed record or stop at a dead letter: see --only offsets."
              : "Rewind the sink before it runs, or it will miss records: see --only offsets.");
    }
  }

  /**
   * Adds to the output the REST request that sets the connector's offsets. Returns whether the
   * connector can be unwrapped with it.
   */
  private boolean addOffsetsRequestToOutput(String connector) {
    try (ClusterClient cluster = connection.connect()) {
      WrappedConnector sink = WrappedConnector.find(cluster, connector);
      return sink.description().hasReplayTopic()
          ? addBufferedRequest(cluster, sink)
          : addRewindRequest(cluster, sink);
    }
  }

  private boolean addRewindRequest(ClusterClient cluster, WrappedConnector sink) {
    Map<TopicPartition, Long> committed = new HashMap<>();
    cluster
        .committedOffsets(sink.description().group())
        .forEach((source, commit) -> committed.put(source, commit.offset()));
    try (DlqAdmin dlqAdmin = DlqAdmin.open(cluster, sink, Map.of())) {
      List<CaseSummary> cases = dlqAdmin.journal().cases();
      List<TopicPartition> sources = cases.stream().map(CaseSummary::source).distinct().toList();
      UnwrapOffsets rewind = new UnwrapOffsets(committed, cases, cluster.earliestOffsets(sources));
      addRequest(rewind.requestBody());
      notes.addAll(rewind.notes());
      notes.add(
          (dlqAdmin.isRunning()
                  ? "The connector is running. Stop it with PUT /connectors/%1$s/stop, and run this again for a shorter rewind. Then"
                  : "Next,")
              .concat(NEXT_STEPS)
              .formatted(sink.name()));
      return rewind.obstacle().isEmpty();
    }
  }

  /**
   * The request is empty while any task runs, even a plain one. The sink could commit past the
   * offsets at any time, and the request would then make it repeat records.
   */
  private boolean addBufferedRequest(ClusterClient cluster, WrappedConnector sink) {
    boolean running = cluster.groupHasMembers(sink.description().group());
    try (JournalView journal = new JournalView(cluster, sink)) {
      BufferedOffsets offsets = BufferedOffsets.read(cluster, journal);
      addRequest(running ? Map.of("offsets", List.of()) : offsets.requestBody());
      if (running) {
        offsets.obstacle().ifPresent(obstacle -> notes.add("Warning: " + obstacle));
        notes.add(
            "The connector is running, so the request is empty: offsets that are out of date would make this sink repeat records. Stop it with PUT /connectors/%s/stop, and run this again."
                .formatted(sink.name()));
        return false;
      }
      notes.addAll(offsets.notes());
      boolean isReady = offsets.obstacle().isEmpty();
      notes.add(
          (isReady
                  ? "Next,"
                  : "Resume the connector for that, and later stop it and run this again. To unwrap now all the same, save those records with 'sidetrack export',")
              .concat(NEXT_STEPS)
              .formatted(sink.name()));
      return isReady;
    }
  }

  private void addRequest(Map<String, Object> body) {
    jsonParts.put("offsets", body);
    textParts.add(JsonOutput.toPrettyJson(body) + "\n");
  }
}
