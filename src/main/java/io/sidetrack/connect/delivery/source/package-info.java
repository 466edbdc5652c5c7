/** Delivers source records: holds, probes, and records that keep their place. */
@NullMarked
package io.sidetrack.connect.delivery.source;

import org.jspecify.annotations.NullMarked;
