@NullMarked
package io.sidetrack.connect.verdict.classifier;

import org.jspecify.annotations.NullMarked;
