/** Shows a task's counts and standing over JMX. */
@NullMarked
package io.sidetrack.connect.metrics;

import org.jspecify.annotations.NullMarked;
