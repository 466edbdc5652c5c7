/**
 * Access to Sidetrack's topics in Kafka: the retry topics, the DLQ, the journal and the events
 * topic.
 *
 * <p>There are two ways in. {@code task} is the asynchronous store that a sink task delivers with,
 * and {@code tools} is the blocking client of the CLI, the console and the reprocessor. Neither
 * uses the other. Both are built on the checks of existing topics in {@code check}, on the
 * producer, readers and admin calls in {@code kafka}, and on the topic names, settings and ACLs in
 * {@code layout}.
 */
@NullMarked
package io.sidetrack.connect.store;

import org.jspecify.annotations.NullMarked;
