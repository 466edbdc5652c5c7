/**
 * What the options resolve to once the cluster is connected: the open connector, and the selected
 * records.
 */
@NullMarked
package io.sidetrack.connect.cli.context;

import org.jspecify.annotations.NullMarked;
