/** A partition's open cases in memory: by offset, by key and by the time they are due. */
@NullMarked
package io.sidetrack.connect.delivery.cases;

import org.jspecify.annotations.NullMarked;
