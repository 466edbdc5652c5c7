@NullMarked
package io.sidetrack.connect.cli.replay;

import org.jspecify.annotations.NullMarked;
