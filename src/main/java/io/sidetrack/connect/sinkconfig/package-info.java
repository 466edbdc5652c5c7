@NullMarked
package io.sidetrack.connect.sinkconfig;

import org.jspecify.annotations.NullMarked;
