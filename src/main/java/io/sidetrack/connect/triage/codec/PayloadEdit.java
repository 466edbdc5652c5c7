package io.sidetrack.connect.triage.codec;

import com.fasterxml.jackson.databind.JsonNode;

/** What a person has put in place of a key or a value. */
public sealed interface PayloadEdit {
  /**
   * An edit of the JSON that {@link KeyOrValueCodec#decodeForDisplay} gave, as in an export. Where
   * bytes were shown, a string that is valid base64 is taken as base64, and any other as text.
   */
  record Json(JsonNode json) implements PayloadEdit {}

  /** An edit of {@link DisplayedPayload#editableText}, as in the console. */
  record Typed(String text) implements PayloadEdit {}

  /** Text that is to be sent as it stands, even if it happens to be valid base64. */
  record Text(String text) implements PayloadEdit {}
}
