/**
 * The wrappers around Kafka's admin client, producer and consumer that the task and the tools
 * share. They report Kafka's errors as a {@code ClusterException}, which says what to do about the
 * error.
 */
@NullMarked
package io.sidetrack.connect.store.kafka;

import org.jspecify.annotations.NullMarked;
