package io.sidetrack.connect.profile;

import java.util.List;

/** The BigQuery sink that WePay wrote, in any of its forks. */
final class BigQueryProfile implements SinkProfile {
  private static final String BATCH_LOAD = "enableBatchLoad";
  private static final String STORAGE_WRITE_API = "useStorageWriteApi";

  @Override
  public String name() {
    return "BigQuerySink";
  }

  @Override
  public boolean matches(UnwrappedConfig config) {
    return config.hasAlias("BigQuerySink");
  }

  /** In each of these modes, the sink confirms records only after a merge or commit on a timer. */
  @Override
  public boolean ownsOffsets(UnwrappedConfig config) {
    return config.isTrue("upsertEnabled")
        || config.isTrue("deleteEnabled")
        || (config.isTrue(STORAGE_WRITE_API) && config.isTrue("enableBatchMode"));
  }

  @Override
  public String refusalReason() {
    return "It keeps its own offsets when upsertEnabled, deleteEnabled or enableBatchMode is set."
        + " It then writes on a timer, and the failure of such a write names no record.";
  }

  @Override
  public List<UnsafeSetting> unsafeSettings(UnwrappedConfig config) {
    return config.value(BATCH_LOAD).isEmpty() || config.isTrue(STORAGE_WRITE_API)
        ? List.of()
        : List.of(
            UnsafeSetting.withNoSafeValue(
                BATCH_LOAD,
                "the sink confirms these topics' records once they are in Cloud Storage, so a row"
                    + " that BigQuery refuses later never reaches the DLQ. Watch the load jobs, or"
                    + " remove the setting"));
  }
}
