package io.sidetrack.connect.letter.foreign;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/** Who wrote a dead letter, as its headers show. */
public enum DlqHeaderFormat {
  SIDETRACK,
  CONNECT,
  STREAMS,
  SPRING,
  /** No known headers: a hand-written consumer, or Connect with its context headers off. */
  NONE;

  @JsonValue
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
