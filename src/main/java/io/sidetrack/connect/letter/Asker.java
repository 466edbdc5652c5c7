package io.sidetrack.connect.letter;

/**
 * Who made a request, and why.
 *
 * @param id chosen by the asker, to find its requests' outcomes among the events
 */
public record Asker(String id, String by, String reason) {
  /** Each part travels in headers, which are capped, so longer text is cut to this many bytes. */
  public static final int MAX_BYTES = 200;

  public Asker {
    id = Utf8.truncate(id, MAX_BYTES);
    by = Utf8.truncate(by, MAX_BYTES);
    reason = Utf8.truncate(reason, MAX_BYTES);
  }
}
