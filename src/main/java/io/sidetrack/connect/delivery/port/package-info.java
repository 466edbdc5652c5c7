/** What delivery needs from outside: the sink, the store and the settings. */
@NullMarked
package io.sidetrack.connect.delivery.port;

import org.jspecify.annotations.NullMarked;
