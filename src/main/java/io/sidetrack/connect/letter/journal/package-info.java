@NullMarked
package io.sidetrack.connect.letter.journal;

import org.jspecify.annotations.NullMarked;
