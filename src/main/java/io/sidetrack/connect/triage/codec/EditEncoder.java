package io.sidetrack.connect.triage.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.sidetrack.connect.format.SchemaId;
import io.sidetrack.connect.format.chain.RecordCodec;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.triage.codec.KeyOrValueCodec.DecodeResult;
import java.util.Arrays;
import java.util.Base64;
import java.util.regex.Pattern;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/**
 * Turns a person's edit of one key or value into bytes. It does not say whether the connector can
 * read them, which is the job of {@link RecordCodecs#check}.
 */
final class EditEncoder {
  private static final Pattern BASE64 = Pattern.compile("[A-Za-z0-9+/]*+={0,2}");

  private final KeyOrValueCodec part;
  private final RawRecord record;
  private final Headers headers;
  private final DecodeResult original;
  private final DisplayedPayload shown;

  /** The headers are those of the corrected record. An edit may remove a schema id from them. */
  EditEncoder(KeyOrValueCodec part, RawRecord record, Headers headers) {
    this.part = part;
    this.record = record;
    this.headers = headers;
    this.original = part.decodeWithFallback(record);
    this.shown = original.toDisplayed();
  }

  /** If the edit changes nothing, the original bytes are returned. */
  byte @Nullable [] encode(PayloadEdit edit) {
    if (edit instanceof PayloadEdit.Json json) {
      return encodeJson(json.json());
    } else if (edit instanceof PayloadEdit.Text text) {
      return encodeText(text.text());
    }
    return encodeJson(parseTyped(((PayloadEdit.Typed) edit).text()));
  }

  private JsonNode parseTyped(String text) {
    if (shown.format().equals("null")) {
      return parseInPlaceOfNull(text);
    }
    // Only a converter that reads text could mean the word "null" and not a null.
    boolean meansNull = text.strip().equals("null") && !part.connectorCodec().readsText();
    return shown.isJson() || meansNull ? JsonTrees.read(text) : new TextNode(text);
  }

  /** A null has no format, so the connector's converter decides whether plain text will do. */
  private JsonNode parseInPlaceOfNull(String text) {
    if (!part.connectorCodec().readsText()) {
      return JsonTrees.read(text);
    }
    try {
      JsonNode json = JsonTrees.read(text);
      return json.isNull() || json.isTextual() ? json : new TextNode(text);
    } catch (DataException notJson) {
      return new TextNode(text);
    }
  }

  private byte @Nullable [] encodeJson(JsonNode edit) {
    if (edit.equals(shown.tree())) {
      return part.bytes(record);
    } else if (edit.isNull()) {
      return null;
    } else if (shown.isJson() && !shown.format().equals("null")) {
      return encodeInOriginalFormat(edit);
    } else if (!edit.isTextual()) {
      // Text was replaced with an object, as when a person repairs broken JSON.
      return encodeText(edit.toString());
    }
    byte[] base64 = shown.format().equals("bytes") ? decodeBase64(edit.asText()) : null;
    if (base64 != null) {
      return base64;
    }
    boolean isJsonString = shown.format().equals("null") && !part.connectorCodec().readsText();
    return encodeText(
        isJsonString && !isJsonContainer(edit.asText()) ? edit.toString() : edit.asText());
  }

  private static boolean isJsonContainer(String text) {
    return text.stripLeading().startsWith("{") || text.stripLeading().startsWith("[");
  }

  private byte @Nullable [] encodeInOriginalFormat(JsonNode edit) {
    RecordCodec connector = part.connectorCodec();
    // Data that itself looks like an envelope stays the payload of its own envelope.
    if (shown.format().equals("json")
        && connector.isEnvelope(edit.toString())
        && !connector.isEnvelope(shown.json())) {
      byte[] typed = edit.toString().getBytes(UTF_8);
      byte[] before = part.bytes(record);
      boolean same =
          before != null
              && original.decoded().enveloped()
              && edit.equals(JsonTrees.read(new String(before, UTF_8)));
      return same ? before : typed;
    }
    SchemaAndValue data = original.codec().fromJson(original.decoded(), edit.toString());
    return part.encode(record, original, headers, data);
  }

  private static byte @Nullable [] decodeBase64(String text) {
    String stripped = text.strip();
    try {
      return BASE64.matcher(stripped).matches() ? Base64.getDecoder().decode(stripped) : null;
    } catch (IllegalArgumentException wrongLength) {
      return null;
    }
  }

  private byte @Nullable [] encodeText(String text) {
    RecordCodec connector = part.connectorCodec();
    byte[] bytes = connector.encodeText(text);
    if (Arrays.equals(bytes, part.bytes(record))) {
      return bytes;
    }
    if (connector.readsOnlyAvro() && isJsonContainer(text)) {
      return connector.encodeJsonAsAvro(record.origin().topic(), headers, text);
    }
    // A schema id in a header would make the converter take the text for data of that schema.
    if (connector.readsPlainJson()) {
      headers.remove(SchemaId.headerName(part.isKey()));
    }
    return bytes;
  }
}
