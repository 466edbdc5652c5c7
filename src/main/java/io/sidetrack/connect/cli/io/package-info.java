@NullMarked
package io.sidetrack.connect.cli.io;

import org.jspecify.annotations.NullMarked;
