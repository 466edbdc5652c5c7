package io.sidetrack.connect.rig;

import java.util.List;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.support.TypeBasedParameterResolver;

/** Opens a sandbox for each test, and shows what its connectors logged if the test fails. */
final class SandboxExtension extends TypeBasedParameterResolver<Sandbox>
    implements BeforeEachCallback, AfterEachCallback {
  private static final int LINES_SHOWN = 25;

  @Override
  public Sandbox resolveParameter(ParameterContext parameter, ExtensionContext context) {
    return sandbox(context);
  }

  @Override
  public void beforeEach(ExtensionContext context) {
    // The classes that start early are the heavy ones, and their load shows only after a while.
    Class<?> tests = context.getRequiredTestClass();
    boolean isHeavy =
        tests.isAnnotationPresent(StartsFirst.class)
            || tests.isAnnotationPresent(NeedsFewConnectors.class);
    sandbox(context).awaitTurn(isHeavy ? 2 : 1);
  }

  @Override
  public void afterEach(ExtensionContext context) {
    if (context.getExecutionException().isEmpty()) {
      return;
    }
    for (DeployedConnector connector : sandbox(context).connectors()) {
      List<String> lines = connector.log().lines().filter(l -> !l.startsWith("\t")).toList();
      System.err.printf(
          "%s failed. The last lines about %s in %s:%n%s%n",
          context.getDisplayName(),
          connector.name(),
          connector.worker().process().logFile(),
          String.join("\n", lines.subList(Math.max(0, lines.size() - LINES_SHOWN), lines.size())));
    }
  }

  /** JUnit closes what is in a test's store when the test ends. */
  private static Sandbox sandbox(ExtensionContext context) {
    return context
        .getStore(ExtensionContext.Namespace.create(SandboxExtension.class))
        .computeIfAbsent(Sandbox.class, type -> new Sandbox(), Sandbox.class);
  }
}
