package io.sidetrack.connect.console;

import io.sidetrack.connect.rest.ConnectRestClient;
import io.sidetrack.connect.triage.health.ConnectView;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Supplier;

/** Lets all the connectors of a page share one request to Connect. It is thread-safe. */
final class ConnectViewCache implements Supplier<ConnectView> {
  private static final Duration ANSWER_TTL = Duration.ofSeconds(2);

  /** A request that fails takes seconds, which must not delay every page. */
  private static final Duration FAILURE_TTL = Duration.ofSeconds(30);

  private final Optional<ConnectRestClient> client;
  private ConnectView view = ConnectView.NOT_ASKED;
  private Instant expires = Instant.MIN;

  ConnectViewCache(Optional<ConnectRestClient> client) {
    this.client = client;
  }

  @Override
  public synchronized ConnectView get() {
    if (Instant.now().isAfter(expires)) {
      view = ConnectView.of(client);
      expires = Instant.now().plus(view.warning() == null ? ANSWER_TTL : FAILURE_TTL);
    }
    return view;
  }
}
