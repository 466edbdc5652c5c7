package io.sidetrack.connect.cli.fleet;

import io.sidetrack.connect.rest.ConnectorInfo;
import java.util.Locale;

/** Which way a connector is changed. */
enum Direction {
  WRAP,
  UNWRAP;

  /** Whether the connector already has the kind of config that this change would give it. */
  boolean isReachedBy(ConnectorInfo connector) {
    return connector.isWrapped() == (this == WRAP);
  }

  String pastTense() {
    return this + "ped";
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
