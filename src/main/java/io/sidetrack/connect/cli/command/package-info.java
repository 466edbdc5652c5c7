@NullMarked
package io.sidetrack.connect.cli.command;

import org.jspecify.annotations.NullMarked;
