@NullMarked
package io.sidetrack.connect.format.avro;

import org.jspecify.annotations.NullMarked;
