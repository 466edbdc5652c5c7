/**
 * The result of classifying an error, and the context that a classification needs. The work is done
 * in {@code verdict.classifier}, with the rules of {@code verdict.rule} and the knowledge of each
 * target in {@code verdict.reader}.
 */
@NullMarked
package io.sidetrack.connect.verdict;

import org.jspecify.annotations.NullMarked;
