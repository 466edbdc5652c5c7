package io.sidetrack.connect.profile;

import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The list of the known sinks, and the lookup of a sink's profile. */
public final class SinkProfiles {
  private static final Logger log = LoggerFactory.getLogger(SinkProfiles.class);

  /** What the user of a sink that cannot be wrapped can do instead. */
  private static final String ALTERNATIVES =
      "Run it unwrapped. FallbackConverter, the Validate and Repair transforms, and Connect's own"
          + " DLQ all work with it, and ReprocessorSourceConnector can replay that DLQ into a side"
          + " topic that the sink also reads.";

  /** The first profile that matches is chosen. */
  private static final List<SinkProfile> KNOWN =
      List.of(
          // Debezium's profile comes first, because the JDBC sinks share an alias.
          new DebeziumJdbcProfile(),
          new ConfluentJdbcProfile(),
          new AivenJdbcProfile(),
          new MongoProfile(),
          new ElasticsearchProfile(),
          new OpenSearchProfile(),
          new AivenHttpProfile(),
          new AivenS3Profile(),
          new BigQueryProfile(),
          new DataStaxProfile(),
          new ClickHouseProfile(),
          ClickHouseProfile.FORK,
          new IcebergProfile(),
          new ConfluentS3Profile(),
          ConfluentS3Profile.NAMESAKE,
          OffsetOwnerProfile.alwaysOwningOffsets("GcsSink"),
          OffsetOwnerProfile.alwaysOwningOffsets("AzureBlobStorageSink"),
          OffsetOwnerProfile.alwaysOwningOffsets("HdfsSink"),
          OffsetOwnerProfile.alwaysOwningOffsets("Hdfs3Sink"),
          OffsetOwnerProfile.alwaysOwningOffsets(
              "IcebergSink",
              "It keeps its own offsets. Several sinks have this name, and Sidetrack knows only how Apache"
                  + " Iceberg's commits. If it is that one, give its class in full, as"
                  + " org.apache.iceberg.connect.IcebergSinkConnector."),
          new SnowflakeProfile(),
          SnowflakeProfile.BEFORE_VERSION_4,
          OffsetOwnerProfile.alwaysOwningOffsets("SnowflakeStreamingSink"));

  private static final SinkProfile UNKNOWN =
      new SinkProfile() {
        @Override
        public String name() {
          return "unknown sink";
        }

        @Override
        public boolean matches(UnwrappedConfig config) {
          return true;
        }
      };

  private SinkProfiles() {}

  /** The profile of the sink that the config names, or the default one for an unknown sink. */
  public static SinkProfile forConfig(UnwrappedConfig config) {
    SinkProfile profile = findFirst(known -> known.matches(config)).orElse(UNKNOWN);
    log.debug("Chose the sink profile '{}' by the connector's class", profile.name());
    return profile;
  }

  /**
   * The profile of a running sink. A profile that names a task class is chosen if, and only if, the
   * sink's task is of that class. Any other is chosen by the config.
   */
  public static SinkProfile forTask(String taskClass, UnwrappedConfig config) {
    SinkProfile profile =
        findFirst(known -> known.taskClass().equals(Optional.of(taskClass)))
            .or(() -> findFirst(known -> known.taskClass().isEmpty() && known.matches(config)))
            .orElse(UNKNOWN);
    log.debug("Chose the sink profile '{}' for the task class {}", profile.name(), taskClass);
    return profile;
  }

  /**
   * Why the sink cannot be wrapped in any mode, and what to do instead, in whole sentences. It is
   * empty if the sink can be wrapped, perhaps after its unsafe settings have been changed.
   */
  public static Optional<String> whyNotWrappable(UnwrappedConfig config) {
    SinkProfile profile = forConfig(config);
    return profile.ownsOffsets(config) && profile.buffered(config).isEmpty()
        ? Optional.of(profile.refusalReason() + " " + ALTERNATIVES)
        : Optional.empty();
  }

  /**
   * What to log when a wrapped connector starts in the confirmed mode. Connect does not validate a
   * stored config again, so after an upgrade these warnings are the only word of what this release
   * knows to be unsafe.
   */
  public static List<String> warningsAbout(UnwrappedConfig config) {
    SinkProfile profile = forConfig(config);
    if (!profile.ownsOffsets(config)) {
      return profile.unsafeSettings(config).stream().map(UnsafeSetting::warning).toList();
    }
    return List.of(
        whyNotWrappable(config)
            .map(reason -> "With these settings the sink must not be wrapped. " + reason)
            .orElse(
                "With these settings the sink keeps its own offsets, so it is safe only under"
                    + " sidetrack.mode=buffered. Unwrap it, and wrap it again."));
  }

  /** Whether the profile knows which of its sink's settings are safe. */
  public static boolean knowsSettingsOf(SinkProfile profile) {
    return KNOWN.contains(profile) && !(profile instanceof OffsetOwnerProfile);
  }

  private static Optional<SinkProfile> findFirst(Predicate<SinkProfile> test) {
    return KNOWN.stream().filter(test).findFirst();
  }
}
