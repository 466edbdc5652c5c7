@NullMarked
package io.sidetrack.connect.cli.option;

import org.jspecify.annotations.NullMarked;
