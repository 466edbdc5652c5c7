/** From an exception to a verdict, a code and a fingerprint. */
@NullMarked
package io.sidetrack.connect.verdict;

import org.jspecify.annotations.NullMarked;
