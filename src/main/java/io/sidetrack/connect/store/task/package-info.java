/**
 * A sink task's store: Kafka behind the delivery engine's {@code StateStore} port. It waits for
 * Kafka on background threads, so that the task's {@code put} stays short. Start at {@code
 * KafkaStateStore}.
 */
@NullMarked
package io.sidetrack.connect.store.task;

import org.jspecify.annotations.NullMarked;
