/**
 * The work that puts no record: reading requests, expiring and archiving cases, and reporting late
 * writes.
 */
@NullMarked
package io.sidetrack.connect.delivery.control;

import org.jspecify.annotations.NullMarked;
