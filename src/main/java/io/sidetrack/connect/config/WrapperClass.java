package io.sidetrack.connect.config;

import java.util.List;
import java.util.Map;

/** The names by which a connector's config can ask for {@code SidetrackSinkConnector}. */
public final class WrapperClass {
  public static final String NAME = "io.sidetrack.connect.SidetrackSinkConnector";

  private WrapperClass() {}

  /** Whether {@code connector.class} is the wrapper's class name, or one of its aliases. */
  public static boolean isNamedIn(Map<String, String> config) {
    return List.of(NAME, "SidetrackSinkConnector", "SidetrackSink")
        .contains(config.getOrDefault("connector.class", "").strip());
  }
}
