/**
 * The records of the journal, the compacted topic that holds a connector's open cases, holds,
 * checkpoints and description.
 *
 * <p>The values are JSON that Jackson maps from the records in this package. Renaming one of their
 * components changes the stored format.
 */
@NullMarked
package io.sidetrack.connect.letter.journal;

import org.jspecify.annotations.NullMarked;
