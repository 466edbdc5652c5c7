/**
 * What every part of one task shares: its clock, its settings, its store and its ordered writes to
 * Kafka.
 */
@NullMarked
package io.sidetrack.connect.delivery.task;

import org.jspecify.annotations.NullMarked;
