package io.sidetrack.connect.version;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Properties;

/** Sidetrack's version, which the build writes into {@code version.properties}. */
public final class Version {
  public static final String CURRENT = readFromResource();

  private Version() {}

  private static String readFromResource() {
    try (InputStream in =
        Version.class.getResourceAsStream("/io/sidetrack/connect/version.properties")) {
      Properties properties = new Properties();
      properties.load(in);
      return properties.getProperty("version");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
