/**
 * The objects that a command builds from its options when it connects to the cluster: the
 * connection to Kafka and to the named connector's topics, and the selected records.
 */
@NullMarked
package io.sidetrack.connect.cli.context;

import org.jspecify.annotations.NullMarked;
