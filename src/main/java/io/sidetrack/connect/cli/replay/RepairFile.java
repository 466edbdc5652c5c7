package io.sidetrack.connect.cli.replay;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.sidetrack.connect.cli.io.BadInputException;
import io.sidetrack.connect.cli.io.InputFile;
import io.sidetrack.connect.cli.option.SelectionOptions;
import io.sidetrack.connect.cli.wrap.ConnectorFile;
import io.sidetrack.connect.expression.ConditionSettings;
import io.sidetrack.connect.transforms.RepairRules;
import io.sidetrack.connect.triage.codec.ConverterOverrides;
import io.sidetrack.connect.triage.query.RecordFilter;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/**
 * The file of {@code replay --repair}: a reprocessor's config, or just its rules.
 *
 * <p>Each setting that decides which dead letters are meant, or what their bytes become, is either
 * obeyed or makes the file unusable. The other settings are named in {@link #note}.
 */
public final class RepairFile {
  private static final String PREFIX = "reprocess.";
  private static final Pattern REPAIR_TRANSFORM =
      Pattern.compile("(?:io\\.sidetrack\\.connect\\.transforms\\.)?Repair[$.](Key|Value)");
  private static final Pattern CONFIG_PROVIDER = Pattern.compile("\\$\\{[^}:]*+:[^}]*+}");
  private static final Pattern CONFIG_MARK =
      Pattern.compile("\\A\\s*+[{\\[]|connector\\.class|reprocess\\.|apiVersion");

  /** The settings that only pace a reprocessor, or permit what the command's options permit. */
  private static final Set<String> NOT_APPLIED =
      Set.of("mode", "delay", "rate", "max.replays", "allow.stale", "scan.source", "reason");

  private static final Pattern OBEYED =
      Pattern.compile(
          "connector|topic|to\\.topic|origin\\.(topic|connector)|where|repair|avro\\.subject"
              + "|(transforms|predicates|(key|value)\\.converter)(\\..+)?");

  private final String source;

  /** The config's settings without {@code reprocess.}; empty for a file of rules. */
  private final Map<String, String> settings = new TreeMap<>();

  private final Set<String> notApplied = new TreeSet<>();
  private final boolean isProperties;
  private final RepairRules rules;
  private final RecordFilter where;

  /**
   * Reads and compiles the file.
   *
   * @throws BadInputException if it is wrong, or asks for something that only a worker can do
   */
  public static RepairFile read(Path file) {
    String source = file.toString().equals("-") ? "Standard input" : file.toString();
    try {
      return new RepairFile(source, InputFile.read(file));
    } catch (ConfigException e) {
      String message = String.valueOf(e.getMessage());
      throw new BadInputException(
          message.startsWith(source) ? message : source + ": " + message, e);
    }
  }

  private RepairFile(String source, String text) {
    this.source = source;
    if (text.isBlank()) {
      throw refusal("it is empty. Give a reprocessor's config, or a file of rules.");
    }
    if (RepairRules.startsWithRule(text) || !CONFIG_MARK.matcher(text).find()) {
      isProperties = false;
      rules = RepairRules.parseFile("--repair", text);
      where = RecordFilter.ALL;
      return;
    }
    ConnectorFile file = ConnectorFile.readAnyPart(source, text, null);
    isProperties = file.isProperties();
    file.config().forEach(this::addSetting);
    rules = compileRules();
    String condition = setting("where");
    where =
        condition == null
            ? RecordFilter.ALL
            : RecordFilter.ALL.withWhere(ConditionSettings.compile(PREFIX + "where", condition));
    for (String mistake : where.unknownErrorFields()) {
      throw refusal("reprocess.where cannot work as written. At " + mistake);
    }
  }

  private void addSetting(String key, String value) {
    if (!key.regionMatches(true, 0, PREFIX, 0, PREFIX.length())) {
      return;
    }
    String name = key.substring(PREFIX.length());
    boolean fromProvider = CONFIG_PROVIDER.matcher(value).find();
    if (!key.startsWith(PREFIX)
        || !(NOT_APPLIED.contains(name) || OBEYED.matcher(name).matches())) {
      // A misspelt reprocess.where would otherwise let the rules loose on every record.
      throw refusal(key + " is not a setting of the reprocessor. Correct it or remove it.");
    } else if (NOT_APPLIED.contains(name) || (fromProvider && name.contains(".converter."))) {
      notApplied.add(key);
    } else if (fromProvider) {
      throw refusal(key + " uses a config provider, which only a worker has. Write the value out.");
    } else if (isProperties && !US_ASCII.newEncoder().canEncode(value)) {
      throw refusal(
          key
              + " has a character that is not ASCII, and a worker reads a properties file as Latin-1. Give the config as JSON.");
    } else {
      settings.put(name, value.strip());
    }
  }

  private RepairRules compileRules() {
    String repair = setting("repair");
    RepairRules all =
        repair == null ? RepairRules.NONE : RepairRules.parse(PREFIX + "repair", repair);
    for (String alias : settings.getOrDefault("transforms", "").split(",", -1)) {
      if (!alias.isBlank()) {
        all = all.andThen(compileTransform("transforms." + alias.strip()));
      }
    }
    if (all.isEmpty() && avroSubject() == null) {
      throw refusal(
          "there is nothing to run. Give a reprocessor's config that has reprocess.repair, or a file of rules.");
    }
    return all;
  }

  private RepairRules compileTransform(String name) {
    String type = settings.getOrDefault(name + ".type", "");
    Matcher repair = REPAIR_TRANSFORM.matcher(type);
    if (!repair.matches()) {
      throw refusal(
          "%s%s.type is '%s', and --repair runs only Repair$Value and Repair$Key. Without it the records would not be what the reprocessor sends, so run the reprocessor or remove the transform."
              .formatted(PREFIX, name, type));
    } else if (setting(name + ".predicate") != null) {
      throw refusal(
          "%s%s has a predicate, which only a worker can run. End its rules with 'if CONDITION' instead."
              .formatted(PREFIX, name));
    }
    String key = name + ".rules";
    String text = settings.getOrDefault(key, "");
    return repair.group(1).equals("Key")
        ? RepairRules.parseForKey(PREFIX + key, text)
        : RepairRules.parse(PREFIX + key, text);
  }

  /**
   * Refuses a command that reads other dead letters than the config does, or sends them elsewhere.
   */
  public void requireSameTarget(SelectionOptions options, @Nullable String toTopic) {
    if (setting("connector") == null && setting("to.topic") == null && setting("topic") == null) {
      return;
    }
    requireSame("connector", options.connector(), "the connector's name");
    requireSame("topic", options.topic(), "--topic");
    requireSame("to.topic", toTopic, "--to-topic");
    requireSame("origin.topic", options.originTopic(), "--origin-topic");
  }

  /** Refuses a command whose option differs from the config's setting. */
  public void requireSame(String name, @Nullable String given, String option) {
    String configured = setting(name);
    if (!Objects.equals(configured, given)) {
      throw refusal(
          "%s%s is %s, but %s is %s. Make them agree."
              .formatted(
                  PREFIX,
                  name,
                  configured == null ? "not set" : configured,
                  option,
                  given == null ? "not given" : given));
    }
  }

  public RepairRules rules() {
    return rules;
  }

  /** The config's {@code reprocess.where}, or a filter that matches everything. */
  RecordFilter where() {
    return where;
  }

  /** Whether the file is a reprocessor's config, and so means only dead letters. */
  public boolean isConfig() {
    return !settings.isEmpty();
  }

  public @Nullable String avroSubject() {
    return setting("avro.subject");
  }

  /** The connector whose dead letters are meant, in a DLQ that several share. */
  @Nullable String originConnector() {
    String origin = setting("origin.connector");
    return origin == null ? setting("connector") : origin;
  }

  public ConverterOverrides converters() {
    return ConverterOverrides.from(settings);
  }

  /** Says which of the config's settings have no effect here; null if all of them have. */
  public @Nullable String note() {
    return notApplied.isEmpty()
        ? null
        : "%s: only a reprocessor applies %s. Here the command's own options count."
            .formatted(source, String.join(", ", notApplied));
  }

  private @Nullable String setting(String name) {
    String value = settings.get(name);
    return value == null || value.isEmpty() ? null : value;
  }

  private BadInputException refusal(String why) {
    return new BadInputException(source + ": " + why);
  }
}
