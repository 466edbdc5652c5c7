/** What the plugins' settings share: parsers, validators and checks. */
@NullMarked
package io.sidetrack.connect.config;

import org.jspecify.annotations.NullMarked;
