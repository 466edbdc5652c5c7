@NullMarked
package io.sidetrack.connect.triage.query;

import org.jspecify.annotations.NullMarked;
