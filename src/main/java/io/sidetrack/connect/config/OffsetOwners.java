package io.sidetrack.connect.config;

import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The known sinks that confirm records only when they choose, and so cannot pass a barrier. */
public final class OffsetOwners {
  public static final String ADVICE =
      "It keeps its own offsets and confirms records only when it chooses, so a failure cannot be"
          + " traced to a record. Run it unwrapped. FallbackConverter, the Validate and Repair"
          + " transforms, and Connect's own DLQ all work with it, and ReprocessorSourceConnector can"
          + " replay that DLQ into a side topic that the sink also reads.";

  /** A sink by its alias, and the switches of which any one makes it an owner; none for always. */
  private record Owner(String alias, List<String> switches) {}

  private static final List<Owner> KNOWN =
      List.of(
          new Owner("S3Sink", List.of()),
          new Owner("GcsSink", List.of()),
          new Owner("AzureBlobStorageSink", List.of()),
          new Owner("HdfsSink", List.of()),
          new Owner("Hdfs3Sink", List.of()),
          new Owner("IcebergSink", List.of()),
          new Owner("SnowflakeSink", List.of()),
          new Owner("SnowflakeStreamingSink", List.of()),
          new Owner("ClickHouseSink", List.of("exactlyOnce")),
          new Owner("BigQuerySink", List.of("upsertEnabled", "deleteEnabled")));

  private OffsetOwners() {}

  /** Whether this unwrapped config, with its {@code connector.class}, is of such a sink. */
  public static boolean owns(Map<String, String> plain) {
    String name = text(plain, "connector.class");
    String alias = name.substring(name.lastIndexOf('.') + 1).replaceFirst("Connector$", "");
    return KNOWN.stream()
        .filter(owner -> owner.alias().equals(alias))
        .anyMatch(
            owner ->
                owner.switches().isEmpty()
                    || owner.switches().stream()
                        .anyMatch(key -> Boolean.parseBoolean(text(plain, key))));
  }

  private static String text(Map<String, String> config, String key) {
    return Objects.toString(config.get(key), "").strip();
  }
}
