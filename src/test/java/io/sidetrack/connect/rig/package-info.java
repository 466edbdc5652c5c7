/**
 * Real brokers, workers and databases on loopback, for integration tests and for programs with a
 * {@code main}. Start with {@link io.sidetrack.connect.rig.Sandbox}.
 */
package io.sidetrack.connect.rig;
