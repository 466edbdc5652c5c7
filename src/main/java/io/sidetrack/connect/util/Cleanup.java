package io.sidetrack.connect.util;

import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Closes resources during a shutdown, where one failure must not leave the others open. */
public final class Cleanup {
  private static final Logger log = LoggerFactory.getLogger(Cleanup.class);

  private Cleanup() {}

  /**
   * Closes the resource, and logs anything that {@code close} throws instead of passing it on. That
   * includes an {@link Error}, as from a plugin that lacks a class.
   */
  public static void closeQuietly(@Nullable AutoCloseable resource, String description) {
    if (resource == null) {
      return;
    }
    try {
      resource.close();
    } catch (Throwable e) {
      log.warn("Could not close {} ({})", description, resource.getClass().getName(), e);
    }
  }
}
