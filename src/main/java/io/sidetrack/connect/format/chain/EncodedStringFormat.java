package io.sidetrack.connect.format.chain;

import io.sidetrack.connect.format.DecodedData;
import io.sidetrack.connect.format.MisfitException;
import io.sidetrack.connect.format.PayloadFormat;
import io.sidetrack.connect.util.ByteBuffers;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;

/**
 * The text of a StringConverter whose {@code converter.encoding} is not UTF-8. Where that converter
 * would put a substitute in place of a character, this format fails.
 */
record EncodedStringFormat(Charset charset) implements PayloadFormat {
  @Override
  public ReadResult read(String topic, Headers headers, byte[] bytes) {
    try {
      String text = charset.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
      return new DecodedData(new SchemaAndValue(Schema.OPTIONAL_STRING_SCHEMA, text), "string");
    } catch (CharacterCodingException e) {
      throw MisfitException.malformed("is not valid " + charset);
    }
  }

  @Override
  public byte[] write(String topic, Headers headers, SchemaAndValue data) {
    try {
      return ByteBuffers.toArray(
          charset.newEncoder().encode(CharBuffer.wrap(String.valueOf(data.value()))));
    } catch (CharacterCodingException e) {
      throw MisfitException.mismatch(
          "holds a character that the converter's encoding, " + charset + ", does not have");
    }
  }
}
