package io.sidetrack.connect.cli.command;

import io.sidetrack.connect.cli.fleet.Fleet;
import io.sidetrack.connect.cli.fleet.FleetPrinter;
import io.sidetrack.connect.cli.fleet.TopicPrefixOption;
import io.sidetrack.connect.cli.io.BadInputException;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.cli.io.InputFile;
import io.sidetrack.connect.cli.io.TerminalEscaper;
import io.sidetrack.connect.cli.option.ConnectionOptions;
import io.sidetrack.connect.cli.option.FleetOptions;
import io.sidetrack.connect.cli.output.JsonOutput;
import io.sidetrack.connect.cli.wrap.ConfigWrapper;
import io.sidetrack.connect.cli.wrap.ConnectorFile;
import io.sidetrack.connect.cli.wrap.ConnectorKeys;
import io.sidetrack.connect.cli.wrap.RewriteResult;
import io.sidetrack.connect.cli.wrap.TopicAndAclSetup;
import io.sidetrack.connect.cli.wrap.WorkerSettings;
import io.sidetrack.connect.config.WrapperClass;
import io.sidetrack.connect.letter.ordering.Ordering;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * {@code sidetrack wrap}: wraps running connectors through Connect's REST API, or prints the
 * wrapped form of a config file. With {@code --setup} it prints the topics and ACLs that they need
 * instead.
 */
@Command(
    name = "wrap",
    customSynopsis = {
      "sidetrack wrap NAME... | --all --connect-url URL --worker-config FILE [--apply]",
      "       sidetrack wrap FILE [--worker-config FILE]"
    },
    description = {
      "Wrap running sink connectors, or print one's config, wrapped.",
      "With --connect-url, it checks each connector and prints a plan. With --apply it then wraps"
          + " one at a time, and puts the old config back if one does not run.",
      "With a FILE, it prints the wrapped config in the same format, and contacts nothing."
    })
public final class WrapCommand extends Subcommand {
  enum SetupForm {
    COMMANDS,
    STRIMZI
  }

  @Parameters(
      arity = "0..*",
      paramLabel = "NAME|FILE",
      description =
          "Connectors' names. Or one file: JSON, .properties or a Strimzi KafkaConnector; - for"
              + " standard input.")
  private List<String> targets = new ArrayList<>();

  @Mixin private FleetOptions fleetOptions = new FleetOptions();

  @Option(
      names = "--worker-config",
      paramLabel = "FILE",
      description =
          "The worker's properties or KafkaConnect resource, for the converters and client"
              + " settings that the connector inherits.")
  private @Nullable Path workerConfig;

  @Option(
      names = "--bootstrap-server",
      paramLabel = "HOST:PORT",
      description = "The Kafka cluster, as the workers reach it.")
  private @Nullable String bootstrapServer;

  @Option(
      names = "--command-config",
      paramLabel = "FILE",
      defaultValue = "${env:SIDETRACK_COMMAND_CONFIG}",
      description =
          "With --connect-url: this command's own Kafka client properties. Default:"
              + " $SIDETRACK_COMMAND_CONFIG, or else those that the connector will have.")
  private @Nullable Path commandConfig;

  @Option(
      names = "--topic-prefix",
      paramLabel = "PREFIX",
      description =
          "What Sidetrack's topics start with. For several connectors, or if it ends in . - or _,"
              + " each connector's name follows it. Default: the connector's name, if that is free.")
  private @Nullable String topicPrefix;

  @Option(
      names = "--name",
      paramLabel = "NAME",
      description = "The connector's name, if FILE has none or holds several connectors.")
  private @Nullable String name;

  @Option(
      names = "--ordering",
      paramLabel = "ORDERING",
      description =
          "One of ${COMPLETION-CANDIDATES}. Default: key, or none for a sink that keeps its own offsets.")
  private @Nullable Ordering ordering;

  @Option(
      names = "--allow-untested",
      description =
          "Also wrap a sink that keeps its own offsets and has not been run under Sidetrack, such"
              + " as Snowflake's.")
  private boolean allowUntested;

  @Option(
      names = "--set",
      paramLabel = "KEY=VALUE",
      description = "Set a sidetrack.* key, or one of the sink's own. May be repeated.")
  private List<String> settings = new ArrayList<>();

  @Option(
      names = "--json",
      description =
          "Print the table as JSON. For a FILE, print the bare JSON config that PUT"
              + " /connectors/NAME/config takes.")
  private boolean json;

  @Option(
      names = "--setup",
      paramLabel = "FORM",
      description =
          "Print instead the topics and ACLs to create beforehand, as 'commands' or as 'strimzi'"
              + " resources. FILE may be wrapped already.")
  private @Nullable SetupForm setupForm;

  @Option(
      names = "--principal",
      paramLabel = "USER",
      description = "With --setup: whom to grant the ACLs, as in User:connect.")
  private @Nullable String principal;

  @Option(
      names = "--kafka-cluster",
      paramLabel = "NAME",
      description = "With --setup strimzi: the name of the Kafka resource.")
  private @Nullable String kafkaCluster;

  @Option(
      names = "--source-topics",
      paramLabel = "TOPIC",
      split = ",",
      description = "With --setup: the topics that topics.regex matches.")
  private List<String> sourceTopics = new ArrayList<>();

  @Override
  public Integer call() {
    TopicPrefixOption prefix = TopicPrefixOption.parse(topicPrefix, targets.size() == 1);
    if (fleetOptions.asksForConnect(targets.size() != 1 || !isFile(targets.get(0)))) {
      return wrapRunning(prefix);
    }
    if (targets.size() != 1) {
      throw new BadInputException(
          "Give one FILE, or name running connectors and add --connect-url URL.");
    }
    wrapFile(Path.of(targets.get(0)), prefix);
    return ExitCode.OK;
  }

  /** A pipe counts too, though it is no regular file. */
  private static boolean isFile(String target) {
    File file = new File(target);
    return target.equals("-") || (file.exists() && !file.isDirectory());
  }

  private int wrapRunning(TopicPrefixOption prefix) {
    if (workerConfig == null) {
      throw new BadInputException(
          "Add --worker-config FILE, the properties that the workers were started with. A connector"
              + " inherits converters and client settings from them, which Connect does not show.");
    }
    if (name != null || !sourceTopics.isEmpty() || (setupForm != null && fleetOptions.apply())) {
      throw new BadInputException(
          "--name and --source-topics are for a FILE, and --setup only prints. Leave out one option.");
    }
    Map<String, String> client =
        commandConfig == null
            ? Map.of()
            : ConnectionOptions.withoutRegistrySettings(InputFile.readProperties(commandConfig));
    FleetPrinter printer = new FleetPrinter(out(), err(), json);
    WorkerSettings worker = readWorkerSettings(workerConfig);
    try (Fleet fleet = new Fleet(fleetOptions, targets, worker, client, printer)) {
      if (setupForm == null) {
        return fleet.wrap(this::applyOptions, prefix);
      }
      printSetup(null, fleet.connectorsToSetUp(this::applyOptions, prefix), prefix);
      return ExitCode.OK;
    }
  }

  private void wrapFile(Path file, TopicPrefixOption prefix) {
    ConnectorFile source = ConnectorFile.read(inputFileName(file), InputFile.read(file), name);
    Map<String, String> config = applyOptions(source.config());
    prefix.applyTo(config);
    if (setupForm == null) {
      RewriteResult wrapped = ConfigWrapper.wrap(config, readWorkerSettings(workerConfig));
      print(
          json
              ? JsonOutput.toPrettyJson(wrapped.config()) + "\n"
              : renderConfigFile(source, wrapped.config()),
          wrapped.notes());
    } else {
      Map<String, String> wrapped =
          WrapperClass.isNamedIn(config)
              ? config
              : ConfigWrapper.wrap(config, readWorkerSettings(workerConfig)).config();
      printSetup(source, List.of(new TopicAndAclSetup.Connector(wrapped, sourceTopics)), prefix);
    }
  }

  static String inputFileName(Path file) {
    return file.toString().equals("-") ? "The input" : file.toString();
  }

  /**
   * Returns the file's text with the given config in place of its own. Properties or YAML text is
   * refused if it has a character that must be escaped for a terminal, because the escape would
   * change the value. JSON is never refused, because there an escape means the same as the
   * character.
   */
  static String renderConfigFile(ConnectorFile file, Map<String, String> config) {
    String text = file.renderWith(config);
    if (file.isJson() || TerminalEscaper.escapeBlock(text).equals(text)) {
      return text;
    }
    throw new BadInputException(
        "The config holds an invisible character, perhaps from pasting. Remove it, or add --json.");
  }

  private Map<String, String> applyOptions(Map<String, String> given) {
    Map<String, String> config = new LinkedHashMap<>(given);
    for (String setting : settings) {
      String[] parts = setting.split("=", 2);
      if (parts.length < 2 || parts[0].isBlank()) {
        throw new BadInputException("--set takes KEY=VALUE, as in sidetrack.retry.delays=1m,1h.");
      }
      config.put(parts[0].strip().replaceFirst("^delegate\\.", ""), parts[1]);
    }
    if (name != null) {
      config.put("name", name);
    }
    String running = given.get("name");
    if (running != null && !running.equals(config.get("name"))) {
      throw new BadInputException(
          "The connector is called " + running + ". Under another name it would lose its offsets.");
    }
    if (bootstrapServer != null) {
      config.put("sidetrack.kafka.bootstrap.servers", bootstrapServer);
    }
    if (ordering != null) {
      config.put(ConnectorKeys.ORDERING, ordering.toString());
    }
    if (allowUntested) {
      config.put(ConnectorKeys.ALLOW_UNTESTED, "true");
    }
    return config;
  }

  static WorkerSettings readWorkerSettings(@Nullable Path workerConfig) {
    return workerConfig == null
        ? WorkerSettings.UNKNOWN
        : WorkerSettings.read(inputFileName(workerConfig), InputFile.read(workerConfig));
  }

  private void printSetup(
      @Nullable ConnectorFile source,
      List<TopicAndAclSetup.Connector> connectors,
      TopicPrefixOption prefix) {
    TopicAndAclSetup setup = new TopicAndAclSetup(connectors, prefix.shared());
    if (setupForm == SetupForm.COMMANDS) {
      print(setup.asShellCommands(principal), setup.notes());
    } else if (kafkaCluster == null) {
      throw new BadInputException(
          "Strimzi's resources name their Kafka cluster. Add --kafka-cluster NAME.");
    } else {
      print(setup.asStrimziResources(source, kafkaCluster, principal), setup.notes());
    }
  }

  private void print(String result, List<String> notes) {
    notes.forEach(note -> err().println(TerminalEscaper.escapeLine(note)));
    out().print(TerminalEscaper.escapeBlock(result));
  }
}
