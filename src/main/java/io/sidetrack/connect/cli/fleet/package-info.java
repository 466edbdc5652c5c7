/**
 * Wraps and unwraps running connectors through Connect's REST API. {@link
 * io.sidetrack.connect.cli.fleet.FleetPlanner} checks every connector and changes nothing. {@link
 * io.sidetrack.connect.cli.fleet.ConnectorSwitcher} then changes one connector at a time.
 */
@NullMarked
package io.sidetrack.connect.cli.fleet;

import org.jspecify.annotations.NullMarked;
