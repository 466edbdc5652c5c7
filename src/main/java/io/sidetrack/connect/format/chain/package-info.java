@NullMarked
package io.sidetrack.connect.format.chain;

import org.jspecify.annotations.NullMarked;
