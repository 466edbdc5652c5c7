/**
 * One source partition: who owns it, its records in hand, its commit, and each change to its cases.
 */
@NullMarked
package io.sidetrack.connect.delivery.partition;

import org.jspecify.annotations.NullMarked;
