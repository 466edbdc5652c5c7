/**
 * The state of one source partition: which task owns it, its buffered records, the offset that may
 * be committed, and every change to its cases.
 */
@NullMarked
package io.sidetrack.connect.delivery.partition;

import org.jspecify.annotations.NullMarked;
