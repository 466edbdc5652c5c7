@NullMarked
package io.sidetrack.connect.triage.request;

import org.jspecify.annotations.NullMarked;
