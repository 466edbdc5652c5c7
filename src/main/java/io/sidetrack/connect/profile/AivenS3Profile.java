package io.sidetrack.connect.profile;

import java.util.List;
import java.util.Optional;

/**
 * Aiven's S3 sink. Unlike Confluent's, it keeps no offsets of its own: it writes all that it has
 * buffered whenever it is asked to commit.
 */
final class AivenS3Profile implements SinkProfile {
  @Override
  public String name() {
    return "Aiven S3";
  }

  @Override
  public boolean matches(UnwrappedConfig config) {
    return config.hasAlias("AivenKafkaConnectS3Sink");
  }

  @Override
  public List<String> wrapNotes(UnwrappedConfig config) {
    return List.of(
        "This sink writes its files each time that Sidetrack confirms a batch, and no longer once"
            + " in offset.flush.interval.ms. Expect more and smaller files. To make batches"
            + " larger, raise max.poll.records, fetch.min.bytes and fetch.max.wait.ms under"
            + " consumer.override.");
  }

  @Override
  public Optional<String> whyTasksNeedWholePartitions(UnwrappedConfig config) {
    return hasOneFilePerKey(config)
        ? Optional.empty()
        : Optional.of(
            "This sink names each file by a partition and its first offset, so its files would no"
                + " longer hold consecutive records.");
  }

  @Override
  public Optional<WriteStyle> writeStyle(UnwrappedConfig config) {
    return Optional.of(
        hasOneFilePerKey(config) ? WriteStyle.REPLACES_ROWS : WriteStyle.APPENDS_ROWS);
  }

  /** A file that is named by the key, and not by an offset, holds only that key's last record. */
  private static boolean hasOneFilePerKey(UnwrappedConfig config) {
    String template = config.value("file.name.template");
    return !template.isEmpty() && !template.contains("start_offset");
  }
}
