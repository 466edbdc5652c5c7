@NullMarked
package io.sidetrack.connect.format.json;

import org.jspecify.annotations.NullMarked;
