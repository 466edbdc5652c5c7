package io.sidetrack.connect.triage.codec;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.sidetrack.connect.letter.record.RawRecord;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/**
 * Other forms of a key or value that a person may start an edit from. Each may hold a guess, so it
 * is only offered, and is never sent unseen.
 */
public final class EditTemplates {
  private EditTemplates() {}

  /**
   * The data in JsonConverter's envelope: its own, or for plain JSON that needs one, an envelope
   * whose types are inferred. Null for any other data.
   */
  public static @Nullable String inEnvelope(
      KeyOrValueCodec part, RawRecord record, DisplayedPayload shown) {
    byte[] bytes = part.bytes(record);
    if (bytes == null || !shown.format().equals("json")) {
      return null;
    }
    try {
      if (!shown.enveloped() && !part.connectorCodec().requiresEnvelope()) {
        return null;
      }
      byte[] envelope =
          shown.enveloped() ? bytes : part.connectorCodec().inInferredEnvelope(shown.json());
      return JsonTrees.toIndentedJson(JsonTrees.read(new String(envelope, UTF_8)));
    } catch (DataException noSchemaFits) {
      return null;
    }
  }

  /**
   * Bytes as text, with each byte that is not valid UTF-8 read as Latin-1. Null if the data was not
   * shown as bytes, or if the text would hold control characters.
   */
  public static @Nullable String asLatin1(
      KeyOrValueCodec part, RawRecord record, DisplayedPayload shown) {
    byte[] bytes = part.bytes(record);
    if (bytes == null || !shown.format().equals("bytes")) {
      return null;
    }
    CharsetDecoder utf8 = UTF_8.newDecoder();
    ByteBuffer in = ByteBuffer.wrap(bytes);
    CharBuffer out = CharBuffer.allocate(bytes.length);
    while (utf8.decode(in, out, true).isError()) {
      out.put(new String(new byte[] {in.get()}, ISO_8859_1));
    }
    String text = out.flip().toString();
    return text.chars().anyMatch(c -> Character.isISOControl(c) && "\t\r\n".indexOf(c) < 0)
        ? null
        : text;
  }
}
