package io.sidetrack.connect.letter.record;

import io.sidetrack.connect.letter.Utf8Truncator;

/**
 * Who made an operator request, and why. The component names are stored as JSON fields in the
 * journal and in events.
 *
 * @param id chosen by the tool that sends the requests, so that it can find their outcomes in the
 *     events topic
 * @param by the name of the person or program that asked
 */
public record Requester(String id, String by, String reason) {
  /**
   * Each component is truncated to this many bytes, because it is stored in a header and the total
   * size of Sidetrack's headers is limited.
   */
  public static final int MAX_BYTES = 200;

  public Requester {
    id = Utf8Truncator.truncate(id, MAX_BYTES);
    by = Utf8Truncator.truncate(by, MAX_BYTES);
    reason = Utf8Truncator.truncate(reason, MAX_BYTES);
  }
}
