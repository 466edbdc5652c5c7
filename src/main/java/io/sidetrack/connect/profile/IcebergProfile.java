package io.sidetrack.connect.profile;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Apache Iceberg's sink. Other vendors ship sinks with the same class name and other ways of
 * committing, so it is recognised only by its full name.
 */
final class IcebergProfile implements SinkProfile {
  private static final String SHRED_VARIANTS =
      "iceberg.tables.write-props.write.parquet.shred-variants";

  @Override
  public String name() {
    return "Apache Iceberg";
  }

  @Override
  public boolean matches(UnwrappedConfig config) {
    return config.hasConnectorClass("org.apache.iceberg.connect.IcebergSinkConnector");
  }

  @Override
  public Optional<String> taskClass() {
    return Optional.of("org.apache.iceberg.connect.IcebergSinkTask");
  }

  @Override
  public boolean ownsOffsets(UnwrappedConfig config) {
    return true;
  }

  @Override
  public Optional<BufferedProfile> buffered(UnwrappedConfig config) {
    return Optional.of(new IcebergBufferedProfile(config));
  }

  @Override
  public List<UnsafeSetting> unsafeSettings(UnwrappedConfig config) {
    List<UnsafeSetting> unsafe = new ArrayList<>();
    if (namesAnotherGroup(config)) {
      unsafe.add(
          UnsafeSetting.withNoSafeValue(
              IcebergBufferedProfile.CONNECT_GROUP,
              "it must name the connector's own consumer group, which is"
                  + " consumer.override.group.id or else connect-<name>. The sink chooses its"
                  + " coordinator among that group's members, and commits nothing without one"));
    }
    if (config.isTrue(SHRED_VARIANTS)) {
      unsafe.add(
          UnsafeSetting.withSafeValue(
              SHRED_VARIANTS,
              "false",
              "the sink then writes the first rows of each file later, so a bad row's error would"
                  + " be blamed on a good one"));
    }
    return unsafe;
  }

  private static boolean namesAnotherGroup(UnwrappedConfig config) {
    String override = config.value("consumer.override.group.id");
    if (override.isEmpty() && config.value("name").isEmpty()) {
      // A config file may leave out the name. The worker's validation has it.
      return false;
    }
    String actual = override.isEmpty() ? "connect-" + config.value("name") : override;
    return !IcebergBufferedProfile.connectGroup(config).equals(actual);
  }

  @Override
  public List<String> wrapNotes(UnwrappedConfig config) {
    return List.of(
        "After a bad record, the sink's uncommitted files are dropped and written again. They stay"
            + " in the warehouse, outside the table, so schedule Iceberg's remove_orphan_files.",
        "A commit has no kafka.connect.valid-through-ts while any partition is idle, and those of"
            + " the replay topic nearly always are. Check that no job waits for that property.");
  }

  @Override
  public Optional<WriteStyle> writeStyle(UnwrappedConfig config) {
    return Optional.of(WriteStyle.APPENDS_ROWS);
  }
}
