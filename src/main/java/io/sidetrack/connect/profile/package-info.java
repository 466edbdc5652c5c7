/**
 * One {@link io.sidetrack.connect.profile.SinkProfile} for each sink connector that Sidetrack
 * knows. What is known about a target's exceptions is in {@code verdict.reader}, because many sinks
 * share one driver.
 */
@NullMarked
package io.sidetrack.connect.profile;

import org.jspecify.annotations.NullMarked;
