/**
 * The stored formats: letters, requests, journal entries and events. They outlive a release, so
 * each is written and read in one place.
 */
@NullMarked
package io.sidetrack.connect.letter;

import org.jspecify.annotations.NullMarked;
