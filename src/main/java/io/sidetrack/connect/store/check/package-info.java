/**
 * Says whose an existing topic is, and whether it suits a connector. The task, config validation
 * and the tools all decide by these checks. Nothing in this package changes the cluster.
 */
@NullMarked
package io.sidetrack.connect.store.check;

import org.jspecify.annotations.NullMarked;
