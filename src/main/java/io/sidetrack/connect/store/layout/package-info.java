@NullMarked
package io.sidetrack.connect.store.layout;

import org.jspecify.annotations.NullMarked;
