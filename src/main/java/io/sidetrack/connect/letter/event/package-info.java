@NullMarked
package io.sidetrack.connect.letter.event;

import org.jspecify.annotations.NullMarked;
