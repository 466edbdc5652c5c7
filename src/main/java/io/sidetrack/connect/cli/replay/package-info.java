/** What only {@code replay} needs: its plan, and the user's corrections to the records. */
@NullMarked
package io.sidetrack.connect.cli.replay;

import org.jspecify.annotations.NullMarked;
