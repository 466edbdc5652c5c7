package io.sidetrack.connect.delivery.port;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What delivery needs to know of the connector, besides Sidetrack's own settings.
 *
 * @param topics the listed source topics; empty if the connector uses {@code topics.regex}
 * @param buffered null unless the connector runs with {@code sidetrack.mode=buffered}
 */
public record ConnectorSettings(
    List<String> topics, int tasksMax, @Nullable BufferedSettings buffered) {}
