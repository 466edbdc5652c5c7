package io.sidetrack.connect.delegate;

import io.sidetrack.connect.verdict.classifier.UserRule;
import java.time.Duration;
import java.util.List;

/**
 * What one task needs to run the user's sink.
 *
 * @param config from a task config that {@link DelegateConnector} made
 * @param includeValues whether failures keep exceptions' messages, which may quote rows
 * @param startTimeout how long a window waits for a task to start before that counts as an outage
 */
public record DelegateSinkSettings(
    DelegateConfig config,
    List<UserRule> rules,
    boolean includeValues,
    Duration startTimeout,
    InPlaceCondition inPlace) {}
