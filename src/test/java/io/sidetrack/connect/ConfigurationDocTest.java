package io.sidetrack.connect;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.notify.NotifyConfig;
import io.sidetrack.connect.notify.Route;
import io.sidetrack.connect.reprocess.ReprocessorConfig;
import io.sidetrack.connect.sinkconfig.SidetrackSinkConfig;
import io.sidetrack.connect.transforms.DescribeFailure;
import io.sidetrack.connect.transforms.Repair;
import io.sidetrack.connect.transforms.Validate;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigDef;
import org.junit.jupiter.api.Test;

/** Writes docs/reference/configuration.md from the ConfigDefs, or checks that it is current. */
class ConfigurationDocTest {
  private static final Path PAGE = Path.of("docs/reference/configuration.md");
  private static final String UPDATE = "mvn test -Dquick -Dtest=ConfigurationDocTest -Ddocs.update";

  private static final String INTRODUCTION =
      """
      # Configuration

      <!-- Generated from the ConfigDefs by: %s -->

      Every class is in the package `io.sidetrack.connect`. [config/](../../config) has working examples.
      A duration is a whole number and a unit: `500ms`, `10s`, `1m`, `2h` or `7d`.
      """
          .formatted(UPDATE);

  private static final String WRAPPER =
      """
      Set `key.converter`, `value.converter` and `header.converter` to
      `org.apache.kafka.connect.converters.ByteArrayConverter`, and use no top-level `transforms`.
      The sink inherits `name`, `tasks.max`, and `topics` or `topics.regex`. If a transform renames the
      topics and the sink checks their names, list the new ones in `delegate.topics`.
      An unknown `sidetrack.` key is an error.""";

  private record Part(String title, String remark, String prefix, ConfigDef keys) {}

  private static final List<Part> PARTS =
      List.of(
          new Part("SidetrackSinkConnector", WRAPPER, "", SidetrackSinkConfig.CONFIG_DEF),
          new Part(
              "FallbackConverter",
              "These follow the converter's key, as in `delegate.value.converter.formats`.",
              "",
              FallbackConverter.CONFIG_DEF),
          new Part("ReprocessorSourceConnector", "", "", ReprocessorConfig.CONFIG_DEF),
          new Part("NotifySinkConnector", "", "", NotifyConfig.CONFIG_DEF),
          new Part("A notifier's routes", "", "routes.<name>.", Route.CONFIG_DEF),
          new Part(
              "transforms.Validate$Value and transforms.Validate$Key", "", "", Validate.CONFIG_DEF),
          new Part("transforms.Repair$Value and transforms.Repair$Key", "", "", Repair.CONFIG_DEF),
          new Part("transforms.DescribeFailure", "", "", DescribeFailure.CONFIG_DEF));

  @Test
  void thePageIsCurrent() throws IOException {
    String page =
        INTRODUCTION + PARTS.stream().map(ConfigurationDocTest::render).collect(joining());
    if (System.getProperty("docs.update") != null) {
      Files.writeString(PAGE, page);
    }

    assertThat(Files.readString(PAGE)).as("Run " + UPDATE).isEqualToNormalizingNewlines(page);
  }

  @Test
  void everyPluginHasAPart() throws IOException {
    String titles = PARTS.stream().map(Part::title).collect(joining(" "));
    try (Stream<Path> manifests = Files.list(Path.of("src/main/resources/META-INF/services"))) {
      for (Path manifest : manifests.toList()) {
        Files.readAllLines(manifest)
            .forEach(
                name -> assertThat(titles).contains(name.replace("io.sidetrack.connect.", "")));
      }
    }
  }

  private static String render(Part part) {
    return "\n## "
        + part.title().replace("$", "\\$")
        + (part.remark().isEmpty() ? "" : "\n\n" + part.remark())
        + "\n\n| key | type | default | meaning |\n|---|---|---|---|\n"
        + part.keys().configKeys().values().stream()
            .filter(key -> !key.internalConfig)
            .map(key -> row(part.prefix(), key))
            .collect(joining());
  }

  private static String row(String prefix, ConfigDef.ConfigKey key) {
    String valid = key.validator == null ? "" : key.validator.toString();
    return "| `%s` | %s | %s | %s |\n"
        .formatted(
            prefix + key.name, typeOf(key, valid), defaultOf(key), escape(key.documentation));
  }

  /** The type, narrowed by what the validator says of itself. */
  private static String typeOf(ConfigDef.ConfigKey key, String valid) {
    String type = key.type.name().toLowerCase(Locale.ROOT);
    Matcher range = Pattern.compile("\\[(-?\\d+),\\.\\.\\.(?:,(\\d+))?]").matcher(valid);
    Matcher choices = Pattern.compile("\\[([\\w, -]+)]").matcher(valid);
    if (valid.startsWith("a duration")) {
      return "duration" + valid.replaceFirst("^[^']*", "").replaceFirst("'(.*)'", " or `$1`");
    } else if (range.matches()) {
      return type
          + " from "
          + range.group(1)
          + (range.group(2) == null ? "" : " to " + range.group(2));
    } else if (choices.find()) {
      boolean lowerCase = String.valueOf(key.defaultValue).matches("[^A-Z]*");
      return (key.type == ConfigDef.Type.LIST ? "list of " : "")
          + Stream.of(choices.group(1).split(", "))
              .map(choice -> "`" + (lowerCase ? choice.toLowerCase(Locale.ROOT) : choice) + "`")
              .sorted()
              .collect(joining(", "));
    }
    return type;
  }

  private static String defaultOf(ConfigDef.ConfigKey key) {
    if (!key.hasDefault()) {
      return "required";
    }
    String text = ConfigDef.convertToString(key.defaultValue, key.type);
    return text == null || text.isEmpty() ? "" : "`" + escape(text) + "`";
  }

  /** Outside code spans, Markdown would take {@code <name>} for a tag. */
  private static String escape(String text) {
    return text.replace("|", "\\|").replaceAll("<(?=[^`]*(`[^`]*`[^`]*)*$)", "&lt;");
  }
}
