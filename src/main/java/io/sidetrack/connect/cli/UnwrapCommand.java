package io.sidetrack.connect.cli;

import io.sidetrack.connect.cli.wrap.ConnectorFile;
import io.sidetrack.connect.cli.wrap.Rewind;
import io.sidetrack.connect.cli.wrap.Rewritten;
import io.sidetrack.connect.cli.wrap.Unwrapping;
import io.sidetrack.connect.store.Cluster;
import io.sidetrack.connect.triage.Case;
import io.sidetrack.connect.triage.Triage;
import io.sidetrack.connect.triage.WrappedSink;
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

@Command(
    name = "unwrap",
    description = {
      "Print the way back to the plain sink.",
      "That is its config, and the offsets request that rewinds it to the records still retrying or"
          + " waiting. Nothing is changed."
    })
final class UnwrapCommand extends Subcommand {
  enum Part {
    CONFIG,
    OFFSETS
  }

  @Parameters(paramLabel = "CONNECTOR", description = "The wrapped connector's name.")
  private String connector = "";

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

  private final Map<String, Object> parts = new LinkedHashMap<>();
  private final List<String> texts = new ArrayList<>();
  private final List<String> notes = new ArrayList<>();

  @Override
  public Integer call() {
    if (only != Part.OFFSETS) {
      addConfig();
    }
    boolean complete = only == Part.CONFIG || addOffsets();
    notes.forEach(note -> err().println(Printable.line(note)));
    if (connection.json()) {
      out().println(JsonOutput.pretty(only == null ? parts : parts.values().iterator().next()));
    } else {
      out().print(Printable.block(String.join("\n", texts)));
    }
    return complete ? Exit.OK : Exit.ATTENTION;
  }

  private void addConfig() {
    if (file == null) {
      throw new BadInputException(
          "Only Connect has the config. Save GET /connectors/NAME/config and add --config FILE, or"
              + " add --only offsets.");
    }
    ConnectorFile wrapped =
        ConnectorFile.read(WrapCommand.nameOf(file), TextFile.read(file), connector);
    String named = wrapped.config().getOrDefault("name", connector).strip();
    if (!named.equals(connector)) {
      throw new BadInputException(
          "%s is the config of %s, not of %s."
              .formatted(WrapCommand.nameOf(file), named, connector));
    }
    Rewritten plain = Unwrapping.of(wrapped.config());
    parts.put("config", plain.config());
    texts.add(connection.json() ? "" : WrapCommand.textOf(wrapped, plain.config()));
    notes.addAll(plain.notes());
    if (only == Part.CONFIG) {
      notes.add("Rewind the sink before it runs, or it will miss records: see --only offsets.");
    }
  }

  /** Returns whether the rewind reaches every record that is retrying or waiting. */
  private boolean addOffsets() {
    try (Cluster cluster = connection.connect()) {
      WrappedSink sink = WrappedSink.find(cluster, connector);
      Map<TopicPartition, Long> committed = new HashMap<>();
      cluster
          .committed(sink.description().group())
          .forEach((source, commit) -> committed.put(source, commit.offset()));
      try (Triage triage = Triage.open(cluster, sink, Map.of())) {
        List<Case> cases = triage.ledger().cases();
        List<TopicPartition> sources = cases.stream().map(Case::source).distinct().toList();
        Rewind rewind = new Rewind(committed, cases, cluster.earliest(sources));
        parts.put("offsets", rewind.request());
        texts.add(JsonOutput.pretty(rewind.request()) + "\n");
        notes.addAll(rewind.notes());
        notes.add(
            (triage.running()
                    ? "The connector is running. Stop it with PUT /connectors/%1$s/stop, and run this again for a shorter rewind. Then"
                    : "Next,")
                .concat(
                    " PUT the plain config, PATCH /connectors/%1$s/offsets with this request, and resume.")
                .formatted(sink.name()));
        return rewind.isComplete();
      }
    }
  }
}
