/**
 * The topics and ACLs that a connector needs, and the Kafka commands that create them. Nothing in
 * this package connects to Kafka.
 */
@NullMarked
package io.sidetrack.connect.store.layout;

import org.jspecify.annotations.NullMarked;
