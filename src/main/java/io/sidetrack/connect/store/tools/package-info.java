@NullMarked
package io.sidetrack.connect.store.tools;

import org.jspecify.annotations.NullMarked;
