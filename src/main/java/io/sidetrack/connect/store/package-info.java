/**
 * Sidetrack's topics: {@link io.sidetrack.connect.store.tools.ClusterClient} reads and writes them
 * for tools, and the store that a task delivers with is built from the same pieces.
 */
@NullMarked
package io.sidetrack.connect.store;

import org.jspecify.annotations.NullMarked;
