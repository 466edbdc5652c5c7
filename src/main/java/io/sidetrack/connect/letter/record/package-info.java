@NullMarked
package io.sidetrack.connect.letter.record;

import org.jspecify.annotations.NullMarked;
