package io.sidetrack.connect.verdict;

/**
 * An exception of Sidetrack's whose summary must not change when the code that throws it is edited.
 *
 * <p>The summary of an unknown error names the class, method and line that threw it, and the
 * fingerprint is a hash of the summary. Users write fingerprints into their rules.
 */
public interface FixedThrowSite {
  /** The text that stands in the summary for the place of the throw, as in {@code Foo.bar:12}. */
  String throwSite();
}
