@NullMarked
package io.sidetrack.connect.letter.foreign;

import org.jspecify.annotations.NullMarked;
