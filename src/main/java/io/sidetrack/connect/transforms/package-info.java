/** The transforms that validate, repair and describe records. */
@NullMarked
package io.sidetrack.connect.transforms;

import org.jspecify.annotations.NullMarked;
