@NullMarked
package io.sidetrack.connect.triage.replay;

import org.jspecify.annotations.NullMarked;
