@NullMarked
package io.sidetrack.connect.format.registry;

import org.jspecify.annotations.NullMarked;
