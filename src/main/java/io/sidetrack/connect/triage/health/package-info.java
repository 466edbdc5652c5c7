/**
 * Works out whether a connector is delivering, from its journal, its consumer group and, if a URL
 * is given, Connect's REST API. The CLI and the console both show the result.
 */
@NullMarked
package io.sidetrack.connect.triage.health;

import org.jspecify.annotations.NullMarked;
