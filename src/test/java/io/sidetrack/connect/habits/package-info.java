/** Tests on a real worker of what the {@code SinkTask} API lets a sink do. */
package io.sidetrack.connect.habits;
