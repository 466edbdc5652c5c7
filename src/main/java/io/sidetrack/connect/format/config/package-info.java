/** The settings of the fallback converter and of its schema registry client. */
@NullMarked
package io.sidetrack.connect.format.config;

import org.jspecify.annotations.NullMarked;
