/**
 * The entry points: the connectors and the converter that users name in a config, and the sink
 * connectors' tasks. They may use any other package, and no other package may use them.
 *
 * <p>Of the subpackages, only the transforms in {@code transforms} are named in configs. The rest
 * is internal, and may change in any release.
 */
@NullMarked
package io.sidetrack.connect;

import org.jspecify.annotations.NullMarked;
