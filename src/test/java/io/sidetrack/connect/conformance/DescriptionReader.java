package io.sidetrack.connect.conformance;

import static io.sidetrack.connect.conformance.Placeholders.ID;
import static io.sidetrack.connect.conformance.Placeholders.TARGET;
import static io.sidetrack.connect.conformance.Placeholders.TOPIC;
import static io.sidetrack.connect.conformance.Placeholders.VERSION;

import com.google.common.net.HostAndPort;
import io.sidetrack.connect.cli.io.BadInputException;
import io.sidetrack.connect.cli.io.InputFile;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.DumperOptions;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.constructor.SafeConstructor;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.representer.Representer;
import org.yaml.snakeyaml.resolver.Resolver;

/** Reads a description from YAML or JSON, and finds its mistakes before any server starts. */
final class DescriptionReader {
  private final Path file;
  private final Map<String, String> variables;

  private DescriptionReader(Path file, Map<String, String> variables) {
    this.file = file;
    this.variables = Map.copyOf(variables);
  }

  /**
   * Reads one file.
   *
   * @throws BadInputException if the file has a mistake, or uses a variable that is not set
   */
  static SinkDescription read(Path file, Map<String, String> variables) {
    return new DescriptionReader(file, variables).read();
  }

  private SinkDescription read() {
    Map<?, ?> top =
        section(
            parse(),
            "the file",
            List.of(
                "name",
                "plugins",
                "target",
                "config",
                "records",
                "commands",
                "refused",
                "reports-late"));
    String name = text(top.get("name"), "name");
    InetSocketAddress target = target(text(top.get("target"), "target"));
    Map<String, String> config = config(top.get("config"), target != null);
    return new SinkDescription(
        file.toAbsolutePath(),
        name == null ? file.getFileName().toString() : fill(name, "name"),
        texts(top.get("plugins"), "plugins").stream().map(this::pluginFolder).toList(),
        target,
        config,
        records(top.get("records")),
        commands(top.get("commands")),
        text(top.get("refused"), "refused"),
        flag(top.get("reports-late"), "reports-late"),
        variables);
  }

  /** Reads every scalar as the text that was typed, so that a setting of 010 or off stays so. */
  private @Nullable Object parse() {
    LoaderOptions options = new LoaderOptions();
    options.setAllowDuplicateKeys(false);
    DumperOptions unused = new DumperOptions();
    Resolver onlyText =
        new Resolver() {
          @Override
          protected void addImplicitResolvers() {}
        };
    try {
      return new Yaml(
              new SafeConstructor(options), new Representer(unused), unused, options, onlyText)
          .load(InputFile.read(file));
    } catch (YAMLException e) {
      throw mistake(
          "it is not YAML. A value that starts with { needs quotes.%n%s", e.getMessage().strip());
    }
  }

  private Path pluginFolder(String path) {
    Path folder = file.toAbsolutePath().resolveSibling(fill(path, "plugins")).normalize();
    if (!Files.isDirectory(folder)) {
      throw mistake("plugins names %s, which is not a folder. Give the sink's jars one.", folder);
    }
    return folder;
  }

  private @Nullable InetSocketAddress target(@Nullable String text) {
    if (text == null) {
      return null;
    }
    String address = fill(text, "target").strip();
    InetSocketAddress target;
    try {
      HostAndPort parts = HostAndPort.fromString(address);
      target = new InetSocketAddress(parts.getHost(), parts.getPort());
    } catch (IllegalArgumentException | IllegalStateException e) {
      throw mistake("target is %s. Write it as HOST:PORT.", address);
    }
    if (target.isUnresolved()) {
      throw mistake("target names the unknown host %s.", target.getHostString());
    }
    return target;
  }

  private Map<String, String> config(@Nullable Object node, boolean hasTarget) {
    Map<String, String> config = new LinkedHashMap<>();
    mapping(node, "config")
        .forEach(
            (key, value) -> {
              String where = "config." + key;
              String text = Objects.requireNonNullElse(text(value, where), "");
              checkPlaceholders(text, where, List.of(TOPIC, TARGET));
              config.put(key.toString(), text);
            });
    required(config.get("connector.class"), "config.connector.class");
    boolean usesRelay =
        config.values().stream().anyMatch(value -> Placeholders.namesIn(value).contains(TARGET));
    if (usesRelay && !hasTarget) {
      throw mistake("config uses {{TARGET}}, so add target: HOST:PORT.");
    }
    if (hasTarget && !usesRelay) {
      throw mistake("target has no effect. In config, write {{TARGET}} in place of that address.");
    }
    return config;
  }

  private SinkDescription.Records records(@Nullable Object node) {
    Map<?, ?> records =
        section(node, "records", List.of("key", "good", "bad", "looks-like-outage"));
    String key = Objects.requireNonNullElse(text(records.get("key"), "records.key"), "{{ID}}");
    checkPlaceholders(key, "records.key", List.of(ID, TOPIC));
    if (!Placeholders.namesIn(key).contains(ID)) {
      throw mistake("records.key needs {{ID}}, so that each id has a key of its own.");
    }
    String good = valueTemplate(required(records.get("good"), "records.good"), "records.good");
    if (!Placeholders.namesIn(good).contains(VERSION)) {
      throw mistake("records.good needs {{VERSION}}, which shows the record that a key ended on.");
    }
    String looksLikeOutage = text(records.get("looks-like-outage"), "records.looks-like-outage");
    return new SinkDescription.Records(
        key.strip(),
        good,
        texts(records.get("bad"), "records.bad").stream()
            .map(bad -> valueTemplate(bad, "records.bad"))
            .toList(),
        looksLikeOutage == null
            ? null
            : valueTemplate(looksLikeOutage, "records.looks-like-outage"));
  }

  private String valueTemplate(String template, String where) {
    checkPlaceholders(template, where, List.of(ID, VERSION, TOPIC));
    return template.strip();
  }

  private SinkDescription.Commands commands(@Nullable Object node) {
    Map<?, ?> commands =
        section(node, "commands", List.of("prepare", "read", "stop", "start", "clean"));
    commands.forEach(
        (key, command) -> {
          for (String name : Placeholders.namesIn(String.valueOf(command))) {
            if (name.equals(TOPIC) || variables.containsKey(name)) {
              throw mistake("commands.%s is run by a shell, so write $%s for {{%2$s}}.", key, name);
            }
          }
        });
    String stop = text(commands.get("stop"), "commands.stop");
    String start = text(commands.get("start"), "commands.start");
    if ((stop == null) != (start == null)) {
      throw mistake("commands.stop and commands.start go together. Give both or neither.");
    }
    return new SinkDescription.Commands(
        text(commands.get("prepare"), "commands.prepare"),
        required(commands.get("read"), "commands.read"),
        stop,
        start,
        text(commands.get("clean"), "commands.clean"));
  }

  private String fill(String text, String where) {
    checkPlaceholders(text, where, List.of());
    return Placeholders.fill(text, Map.of(), variables);
  }

  private void checkPlaceholders(String text, String where, List<String> ofTheSuite) {
    for (String name : Placeholders.namesIn(text)) {
      if (Placeholders.OF_THE_SUITE.contains(name)) {
        if (!ofTheSuite.contains(name)) {
          throw mistake("{{%s}} has no value in %s. Remove it.", name, where);
        }
      } else if (!variables.containsKey(name)) {
        throw mistake(
            "%s uses {{%s}}, which is not set. Add --set %2$s=VALUE, or export it.", where, name);
      }
    }
  }

  private Map<?, ?> section(@Nullable Object node, String where, List<String> keys) {
    Map<?, ?> section = mapping(node, where);
    for (Object key : section.keySet()) {
      if (!keys.contains(key)) {
        throw mistake("%s has no key %s. Its keys are %s.", where, key, String.join(", ", keys));
      }
    }
    return section;
  }

  private Map<?, ?> mapping(@Nullable Object node, String where) {
    if (node instanceof Map<?, ?> mapping) {
      return mapping;
    }
    throw mistake("%s must hold lines of KEY: VALUE. See docs/conformance.md.", where);
  }

  private List<String> texts(@Nullable Object node, String where) {
    if (node instanceof List<?> list) {
      return list.stream().map(item -> required(item, "an entry of " + where)).toList();
    }
    String single = text(node, where);
    return single == null ? List.of() : List.of(single);
  }

  private boolean flag(@Nullable Object node, String where) {
    String text = Objects.requireNonNullElse(text(node, where), "false");
    if (!text.matches("(?i)true|false")) {
      throw mistake("%s must be true or false.", where);
    }
    return Boolean.parseBoolean(text);
  }

  private String required(@Nullable Object node, String where) {
    String text = text(node, where);
    if (text == null) {
      throw mistake("%s is missing.", where);
    }
    return text;
  }

  /** Returns null for a value that is missing or empty. */
  private @Nullable String text(@Nullable Object node, String where) {
    if (node == null) {
      return null;
    }
    if (node instanceof String text) {
      return text.isEmpty() ? null : text;
    }
    throw mistake("%s must be text. If it starts with { or [, put it in single quotes.", where);
  }

  private BadInputException mistake(String format, Object... arguments) {
    return new BadInputException(file + ": " + format.formatted(arguments));
  }
}
