/** Publishes the tasks' counters and gauges as JMX MBeans. */
@NullMarked
package io.sidetrack.connect.metrics;

import org.jspecify.annotations.NullMarked;
