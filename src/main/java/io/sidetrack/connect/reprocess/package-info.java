/** The reprocessor: reads a DLQ, selects and corrects letters, and asks for their replay. */
@NullMarked
package io.sidetrack.connect.reprocess;

import org.jspecify.annotations.NullMarked;
