package io.sidetrack.connect.store.check;

/**
 * Whose an existing topic is, as one connector sees it.
 *
 * @param doubt why the topic is not provably the connector's, worded to follow the topic's name in
 *     a sentence; empty if nothing was found against it
 */
public record TopicOwnership(Status status, String doubt) {
  public static final TopicOwnership OWN = new TopicOwnership(Status.OWN, "");

  /** What the connector may do with the topic. */
  public enum Status {
    /** The topic is the connector's, or the connector already shares it with others. */
    OWN,
    /**
     * The topic may be someone else's, but the user has given it to the connector. It may be
     * written to as it is, and nobody is advised to alter it.
     */
    GIVEN,
    /** The topic may be someone else's, and must not be written to. */
    TAKEN,
    /**
     * The topic is another application's, but the connector has run with it as its events topic, as
     * release 0.1.0 allowed. It must not be written to, and that must not stop the connector.
     */
    TAKEN_BUT_IN_USE
  }
}
