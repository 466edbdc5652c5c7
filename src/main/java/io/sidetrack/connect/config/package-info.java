/** The parsers, validators and checks that the configs of several connectors and the CLI share. */
@NullMarked
package io.sidetrack.connect.config;

import org.jspecify.annotations.NullMarked;
