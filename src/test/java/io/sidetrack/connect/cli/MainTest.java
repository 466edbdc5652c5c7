package io.sidetrack.connect.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.slf4j.Logger;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;

class MainTest {
  /** A subcommand that comes first is parsed without the others. */
  @Test
  void aSubcommandHasTheSameHelpWhetherOrNotItComesFirst() {
    for (String name : new CommandLine(new Main()).getSubcommands().keySet()) {
      assertThat(outputOf(name, "--help"))
          .contains("sidetrack " + name, "--verbose")
          .isEqualTo(outputOf("--verbose=false", name, "--help"));
    }
  }

  /** Such a logger would fix the log level before {@code --verbose} could raise it. */
  @Test
  void noCommandOrMixinHasALogger() {
    List<Object> parsed = new ArrayList<>(List.of(new Main()));
    for (CommandLine command : new CommandLine(new Main()).getSubcommands().values()) {
      CommandSpec spec = command.getCommandSpec();
      parsed.add(spec.userObject());
      spec.mixins().values().forEach(mixin -> parsed.add(mixin.userObject()));
    }

    for (Object each : parsed) {
      for (Class<?> type = each.getClass(); type != null; type = type.getSuperclass()) {
        assertThat(type.getDeclaredFields())
            .as("the fields of %s", type)
            .extracting(Field::getType)
            .noneMatch(Logger.class::equals);
      }
    }
  }

  private static String outputOf(String... arguments) {
    StringWriter out = new StringWriter();
    Main.run(new PrintWriter(out), new PrintWriter(out), arguments);
    return out.toString();
  }
}
