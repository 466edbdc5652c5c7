@NullMarked
package io.sidetrack.connect.letter.ordering;

import org.jspecify.annotations.NullMarked;
