@NullMarked
package io.sidetrack.connect.version;

import org.jspecify.annotations.NullMarked;
