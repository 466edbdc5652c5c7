package io.sidetrack.connect.cli.option;

import picocli.CommandLine.Option;

/**
 * The option of {@code replay}, {@code discard} and {@code release} that ends a pending request.
 */
public final class ReplaceOption {
  @Option(
      names = "--replace",
      description = "Where a case has a pending request, put this request in its place.")
  private boolean replace;

  public boolean isGiven() {
    return replace;
  }
}
