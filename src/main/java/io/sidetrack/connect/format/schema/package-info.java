@NullMarked
package io.sidetrack.connect.format.schema;

import org.jspecify.annotations.NullMarked;
