@NullMarked
package io.sidetrack.connect.cli.output;

import org.jspecify.annotations.NullMarked;
