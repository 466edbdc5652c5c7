/**
 * Delivers source records. This includes holding a topic during an outage, probing with later
 * records to tell an outage from a bad record, and keeping a truncate in its place.
 */
@NullMarked
package io.sidetrack.connect.delivery.source;

import org.jspecify.annotations.NullMarked;
