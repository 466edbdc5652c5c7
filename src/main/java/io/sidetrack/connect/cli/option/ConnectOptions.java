package io.sidetrack.connect.cli.option;

import io.sidetrack.connect.cli.io.InputFile;
import io.sidetrack.connect.rest.ConnectRestClient;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of every command that can talk to Connect's REST API. */
public final class ConnectOptions {
  private static final Duration PATIENCE_FOR_READS = Duration.ofSeconds(8);

  @Option(
      names = "--connect-url",
      paramLabel = "URL",
      description = "The REST API of any Connect worker. Default: $SIDETRACK_CONNECT_URL.")
  private @Nullable String typedUrl;

  @Option(
      names = "--connect-config",
      paramLabel = "FILE",
      defaultValue = "${env:SIDETRACK_CONNECT_CONFIG}",
      description =
          "Properties for a secured REST API: basic.auth.user.info and ssl.*. Default:"
              + " $SIDETRACK_CONNECT_CONFIG.")
  private @Nullable Path config;

  /** A client for a command that only reads, or empty if no URL was given. */
  public Optional<ConnectRestClient> client() {
    return client(PATIENCE_FOR_READS);
  }

  /** Like {@link #client()}, with the time for which a request may take or be repeated. */
  public Optional<ConnectRestClient> client(Duration patience) {
    return url()
        .map(
            url ->
                new ConnectRestClient(
                    url, config == null ? Map.of() : InputFile.readProperties(config), patience));
  }

  boolean isUrlOnCommandLine() {
    return typedUrl != null;
  }

  boolean hasUrl() {
    return url().isPresent();
  }

  private Optional<String> url() {
    return Optional.ofNullable(typedUrl == null ? System.getenv("SIDETRACK_CONNECT_URL") : typedUrl)
        .filter(url -> !url.isBlank());
  }
}
