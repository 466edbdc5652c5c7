/**
 * The conformance suite behind {@code bin/conformance}. A {@link
 * io.sidetrack.connect.conformance.SinkDescription} says how to run a sink and read its target, and
 * {@link io.sidetrack.connect.conformance.Checks} says what the wrapped sink must do.
 */
package io.sidetrack.connect.conformance;
