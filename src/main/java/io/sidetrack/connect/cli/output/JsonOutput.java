package io.sidetrack.connect.cli.output;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.util.DefaultIndenter;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import com.fasterxml.jackson.core.util.Separators;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.sidetrack.connect.cli.io.TerminalEscaper;
import io.sidetrack.connect.triage.codec.JsonTrees;
import java.io.UncheckedIOException;

/** Writes maps, lists, records and JSON trees as JSON that is safe for a terminal. */
public final class JsonOutput {
  private static final ObjectMapper MAPPER =
      JsonMapper.builder(JsonTrees.createPlainDecimalFactory()).build();
  private static final ObjectWriter PRETTY =
      MAPPER.writer(
          new DefaultPrettyPrinter(
                  Separators.createDefaultInstance()
                      .withObjectFieldValueSpacing(Separators.Spacing.AFTER)
                      .withObjectEmptySeparator("")
                      .withArrayEmptySeparator(""))
              .withArrayIndenter(DefaultIndenter.SYSTEM_LINEFEED_INSTANCE));

  private JsonOutput() {}

  public static String toPrettyJson(Object value) {
    return write(PRETTY, value);
  }

  public static String toOneLineJson(Object value) {
    return write(MAPPER.writer(), value);
  }

  private static String write(ObjectWriter writer, Object value) {
    try {
      return TerminalEscaper.escapeBlock(writer.writeValueAsString(value));
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }
}
