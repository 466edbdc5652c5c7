/**
 * The settings of {@code SidetrackSinkConnector}: their definition, parsing and validation. The CLI
 * uses them too, to check a config that it wraps.
 */
@NullMarked
package io.sidetrack.connect.sinkconfig;

import org.jspecify.annotations.NullMarked;
