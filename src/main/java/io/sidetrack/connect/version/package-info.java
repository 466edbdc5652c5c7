/** Sidetrack's version. It has a package of its own because plugins and tools all report it. */
@NullMarked
package io.sidetrack.connect.version;

import org.jspecify.annotations.NullMarked;
