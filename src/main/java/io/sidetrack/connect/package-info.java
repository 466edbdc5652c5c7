/**
 * The classes that users name in a connector's config. Everything in a sub-package but {@code
 * transforms} is machinery.
 */
@NullMarked
package io.sidetrack.connect;

import org.jspecify.annotations.NullMarked;
