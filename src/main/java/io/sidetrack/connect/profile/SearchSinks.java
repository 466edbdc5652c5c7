package io.sidetrack.connect.profile;

import java.util.Optional;

/** What the profiles of the Elasticsearch and OpenSearch sinks have in common. */
final class SearchSinks {
  static final String KEY_IGNORE = "key.ignore";

  private static final String MAX_IN_FLIGHT = "max.in.flight.requests";

  private SearchSinks() {}

  /**
   * Both sinks send five bulk requests at a time by default. An insert has its offset as the
   * document's version, so the order of the requests does not matter. An upsert has no version.
   */
  static Optional<UnsafeSetting> findConcurrentUpserts(UnwrappedConfig config, boolean upserts) {
    return upserts && !config.isAnyOf(MAX_IN_FLIGHT, "1")
        ? Optional.of(
            UnsafeSetting.withSafeValue(
                MAX_IN_FLIGHT,
                "1",
                "the sink sends several requests at once, and an older upsert can overwrite a newer one"))
        : Optional.empty();
  }

  /** A data stream takes each id once, so a key's second record meets a version conflict. */
  static UnsafeSetting keyedDataStream(String key) {
    return UnsafeSetting.withNoSafeValue(
        key,
        "the sink writes to a data stream with the record's key as the id, and silently drops each"
            + " later record with that key. Unless every key is unique, let the sink make the ids"
            + " with delegate.key.ignore=true");
  }

  static WriteStyle writeStyle(boolean keyIsId, boolean dataStream, boolean upserts) {
    if (!keyIsId || dataStream) {
      return WriteStyle.APPENDS_ROWS;
    }
    return upserts ? WriteStyle.UPDATES_PARTS_OF_ROWS : WriteStyle.REPLACES_ROWS;
  }
}
