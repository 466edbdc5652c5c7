package io.sidetrack.connect.letter.record;

import io.sidetrack.connect.letter.Utf8Truncator;

/**
 * Who made a request, and why.
 *
 * @param id chosen by the asker, to find its requests' outcomes among the events
 */
public record Requester(String id, String by, String reason) {
  /** Each part travels in headers, which are capped, so longer text is cut to this many bytes. */
  public static final int MAX_BYTES = 200;

  public Requester {
    id = Utf8Truncator.truncate(id, MAX_BYTES);
    by = Utf8Truncator.truncate(by, MAX_BYTES);
    reason = Utf8Truncator.truncate(reason, MAX_BYTES);
  }
}
