package io.sidetrack.connect.cli.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.WRITE;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.sidetrack.connect.cli.io.BadInputException;
import io.sidetrack.connect.cli.io.InputFile;
import io.sidetrack.connect.cli.output.JsonOutput;
import io.sidetrack.connect.cli.wrap.ConnectorFile;
import io.sidetrack.connect.cli.wrap.ConnectorKeys;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.rest.ConnectorInfo;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/**
 * The files that {@code wrap} and {@code unwrap} keep for the connectors of one cluster: each
 * connector's config before and after its last change, and a note of a change that is under way.
 *
 * <p>A file is replaced in one step, and only its owner may read it, since configs hold secrets.
 */
final class StateDirectory {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String UNFINISHED = "unfinished";
  private static final int MAX_NAME_CHARACTERS = 100;

  private final Path folder;

  /**
   * The folder is named after the Kafka cluster, so that a later run finds it through any worker.
   * Sinks that share a Kafka cluster have distinct names, or they would share a consumer group.
   */
  StateDirectory(Path root, String kafkaClusterId) {
    folder = root.resolve(ConnectorKeys.toTopicPrefix("cluster-" + kafkaClusterId));
  }

  Path folder() {
    return folder;
  }

  /** Keeps other runs out until the result is closed, or this process ends. */
  Closeable lock() {
    try {
      Files.createDirectories(folder);
      FileChannel channel = FileChannel.open(folder.resolve("lock"), CREATE, WRITE);
      if (channel.tryLock() == null) {
        channel.close();
        throw new BadInputException(
            "Another run of wrap or unwrap is changing this cluster's connectors. Wait until it ends.");
      }
      return channel;
    } catch (IOException e) {
      throw new BadInputException(
          "Cannot save configs in %s (%s). Choose a folder with --state-dir.".formatted(folder, e),
          e);
    }
  }

  /** Saves both configs, and then notes that the change is under way. */
  void begin(ConnectorPlan plan, UnfinishedChange change) {
    write(oldConfigFile(plan.name(), change.direction()), plan.oldConfig());
    write(newConfigFile(plan.name(), change.direction()), plan.change().config());
    update(plan.name(), change);
  }

  void update(String connector, UnfinishedChange change) {
    write(fileOf(connector, UNFINISHED), change);
  }

  void end(String connector) {
    try {
      Files.deleteIfExists(fileOf(connector, UNFINISHED));
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot delete a file in " + folder + ": " + e, e);
    }
  }

  Optional<UnfinishedChange> unfinishedChange(String connector) {
    Path file = fileOf(connector, UNFINISHED);
    try {
      return Files.exists(file)
          ? Optional.of(JSON.readValue(InputFile.read(file), UnfinishedChange.class))
          : Optional.empty();
    } catch (JsonProcessingException e) {
      throw new BadInputException(
          "%s is damaged. Give %s the state that it should have, and delete that file."
              .formatted(file, connector),
          e);
    }
  }

  /**
   * The config that the connector had before its last change in this direction. It is empty unless
   * the connector still has exactly the config that this change gave it.
   */
  Optional<Map<String, String>> configBefore(Direction direction, ConnectorInfo connector) {
    return readConfig(newConfigFile(connector.name(), direction))
        .filter(connector.config()::equals)
        .flatMap(same -> readConfig(oldConfigFile(connector.name(), direction)));
  }

  private Path oldConfigFile(String connector, Direction direction) {
    return fileOf(connector, "before-" + direction);
  }

  private Path newConfigFile(String connector, Direction direction) {
    return fileOf(connector, "after-" + direction);
  }

  /**
   * A hash keeps apart names that differ only in letter case, or in characters that are left out.
   */
  private Path fileOf(String connector, String kind) {
    String safe = ConnectorKeys.toTopicPrefix(connector).toLowerCase(Locale.ROOT);
    String stem = safe.substring(0, Math.min(safe.length(), MAX_NAME_CHARACTERS));
    String hash = stem.equals(connector) ? "" : "-" + Failure.fingerprintOf(connector);
    return folder.resolve(stem + hash + '.' + kind + ".json");
  }

  private static Optional<Map<String, String>> readConfig(Path file) {
    return Files.exists(file)
        ? Optional.of(ConnectorFile.read(file.toString(), InputFile.read(file), null).config())
        : Optional.empty();
  }

  /** The JDK gives a temporary file permissions for its owner alone, and the move keeps them. */
  private void write(Path file, Object value) {
    try {
      Path temporary = Files.createTempFile(folder, null, null);
      Files.writeString(temporary, JsonOutput.toPrettyJson(value) + "\n", UTF_8, WRITE, SYNC);
      Files.move(temporary, file, ATOMIC_MOVE);
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot write " + file + ": " + e, e);
    }
  }
}
