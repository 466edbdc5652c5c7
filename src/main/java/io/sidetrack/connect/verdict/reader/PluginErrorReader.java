package io.sidetrack.connect.verdict.reader;

import static io.sidetrack.connect.verdict.rule.ErrorSignal.Kind.CLASS;

import io.sidetrack.connect.verdict.rule.BuiltInRule;
import io.sidetrack.connect.verdict.rule.SignalTable;

/** Knows the errors of any plugin that has a wrong setting or a missing jar. */
final class PluginErrorReader implements ErrorReader {
  @Override
  public void registerErrorCodes(SignalTable table) {
    table
        .addRule(BuiltInRule.MISCONFIGURED, CLASS, "ConfigException")
        .addRule(BuiltInRule.BROKEN_PLUGIN, CLASS, "LinkageError", "ServiceConfigurationError");
  }
}
