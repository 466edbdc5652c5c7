/**
 * Batches, holds, probes, cases and order: plain logic over a sink, a store and a clock, with no
 * threads and no Kafka clients. Start at {@code DeliveryEngine}.
 */
@NullMarked
package io.sidetrack.connect.delivery;

import org.jspecify.annotations.NullMarked;
