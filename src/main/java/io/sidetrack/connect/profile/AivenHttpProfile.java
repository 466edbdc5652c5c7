package io.sidetrack.connect.profile;

import java.util.List;

/** Aiven's HTTP sink. */
final class AivenHttpProfile implements SinkProfile {
  @Override
  public String name() {
    return "Aiven HTTP";
  }

  /** Other vendors' HTTP sinks have the same alias, but another key for the URL. */
  @Override
  public boolean matches(UnwrappedConfig config) {
    return config.hasConnectorClass("io.aiven.kafka.connect.http.HttpSinkConnector")
        || (config.hasConnectorClass("HttpSinkConnector", "HttpSink") && config.has("http.url"));
  }

  @Override
  public List<RecommendedSetting> recommendedSettings(UnwrappedConfig config) {
    RecommendedSetting retries =
        config.isAnyOf("http.authorization.type", "", "none", "static")
            ? RecommendedSetting.removedOnUnwrap(
                "max.retries", "0", RecommendedSetting.SIDETRACK_RETRIES)
            : RecommendedSetting.removedOnUnwrap(
                "max.retries",
                "1",
                "the sink needs one retry to renew an OAuth2 token, and Sidetrack does the others");
    return List.of(
        retries,
        RecommendedSetting.removedOnUnwrap(
            "retry.backoff.ms",
            "0",
            "the sink sleeps that long after each failed request, even after the last"));
  }

  @Override
  public List<String> wrapNotes(UnwrappedConfig config) {
    return List.of(
        "This sink does not tell why a request failed, so a record that the server refuses goes"
            + " through every retry before the DLQ. The worker's log has the status. The server may"
            + " get a record more than once.");
  }
}
