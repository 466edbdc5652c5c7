@NullMarked
package io.sidetrack.connect.format.config;

import org.jspecify.annotations.NullMarked;
