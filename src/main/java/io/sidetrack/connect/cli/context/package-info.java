@NullMarked
package io.sidetrack.connect.cli.context;

import org.jspecify.annotations.NullMarked;
