/**
 * Turns an exception into a verdict, a code, a summary and a fingerprint. Start at {@link
 * io.sidetrack.connect.verdict.classifier.ErrorClassifier}.
 */
@NullMarked
package io.sidetrack.connect.verdict.classifier;

import org.jspecify.annotations.NullMarked;
