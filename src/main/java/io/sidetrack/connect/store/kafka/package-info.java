@NullMarked
package io.sidetrack.connect.store.kafka;

import org.jspecify.annotations.NullMarked;
