/**
 * What all of the fallback converter's formats share: the interface that a format implements, its
 * results, the decoding limits and the exceptions. The subpackages use this package, and it uses
 * none of them. Start reading at {@code chain.FormatChain}.
 */
@NullMarked
package io.sidetrack.connect.format;

import org.jspecify.annotations.NullMarked;
