package io.sidetrack.connect.letter.foreign;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/** The convention that a dead letter's error headers follow, which shows what wrote it. */
public enum DlqHeaderFormat {
  SIDETRACK,
  CONNECT,
  STREAMS,
  SPRING,
  /**
   * The record has no known error headers. It may come from a custom consumer, or from Connect with
   * {@code errors.deadletterqueue.context.headers.enable=false}.
   */
  NONE;

  @JsonValue
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
