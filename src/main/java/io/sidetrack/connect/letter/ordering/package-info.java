/**
 * The rules that keep each key's records in order. The task and the tools both call them, so that a
 * tool predicts exactly what the task will do.
 */
@NullMarked
package io.sidetrack.connect.letter.ordering;

import org.jspecify.annotations.NullMarked;
