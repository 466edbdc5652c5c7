@NullMarked
package io.sidetrack.connect.triage.codec;

import org.jspecify.annotations.NullMarked;
