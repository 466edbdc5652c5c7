package io.sidetrack.connect.delegate;

import io.sidetrack.connect.verdict.classifier.UserRule;
import java.time.Duration;
import java.util.List;

/**
 * What one task needs to run the user's sink.
 *
 * @param config the sink's part of a task config that {@link DelegateConnector} made
 * @param rules the user's verdict rules, in the order in which they are tried
 * @param includeValues whether a failure keeps the exceptions' messages, which may quote rows
 * @param startTimeout how long a batch waits for the sink's task to start before the wait counts as
 *     an outage
 * @param lifecycleTimeout the deadline of the sink's {@code start}, {@code open} and {@code stop}
 * @param inPlace recognises the records that must keep their place in their partition
 */
public record DelegateSinkSettings(
    DelegateConfig config,
    List<UserRule> rules,
    boolean includeValues,
    Duration startTimeout,
    Duration lifecycleTimeout,
    InPlaceCondition inPlace) {}
