package io.sidetrack.connect.delivery.port;

import java.util.List;

/**
 * Those of Connect's own settings that delivery needs.
 *
 * @param topics the listed source topics; empty if the connector uses {@code topics.regex}
 */
public record ConnectorSettings(List<String> topics, int tasksMax) {}
