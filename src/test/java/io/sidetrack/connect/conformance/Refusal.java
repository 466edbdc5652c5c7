package io.sidetrack.connect.conformance;

/** The connector does not run: {@code wrap} or the worker refused its config, or it has failed. */
final class Refusal extends CheckFailure {
  private static final long serialVersionUID = 1L;

  Refusal(String format, Object... arguments) {
    super(format, arguments);
  }
}
