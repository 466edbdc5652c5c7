/**
 * The blocking Kafka client of the CLI, the console and the reprocessor. Start at {@code
 * ClusterClient}.
 */
@NullMarked
package io.sidetrack.connect.store.tools;

import org.jspecify.annotations.NullMarked;
