package io.sidetrack.connect.delivery.port;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What delivery needs to know under {@code sidetrack.mode=buffered}. All but the replay topic comes
 * from the sink's profile, where {@code BufferedProfile} explains each value.
 *
 * @param commitsWithin null if the sink may wait for more records before it commits
 */
public record BufferedSettings(
    String replayTopic,
    boolean commitsToGroup,
    boolean takesBatches,
    @Nullable Duration commitsWithin,
    boolean awaitsCommitAfterFailure,
    boolean hasScout) {}
