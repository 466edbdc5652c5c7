@NullMarked
package io.sidetrack.connect.store.task;

import org.jspecify.annotations.NullMarked;
