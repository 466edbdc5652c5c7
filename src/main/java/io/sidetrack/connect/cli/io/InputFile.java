package io.sidetrack.connect.cli.io;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import org.apache.commons.io.input.BoundedInputStream;
import org.yaml.snakeyaml.reader.UnicodeReader;

/**
 * Reads a text file that the user named. The file may have any line endings, and is UTF-8 unless a
 * byte order mark says otherwise. The name {@code -} means standard input. Every failure is a
 * {@link BadInputException}.
 */
public final class InputFile {
  private static final int MAX_WHOLE_MIB = 16;
  private static final int MAX_STREAMED_MIB = 2048;

  private InputFile() {}

  /** Consumes the text of an open file. */
  public interface TextHandler {
    void handle(BufferedReader text) throws IOException;
  }

  /** Returns the whole text, with each line ending in {@code \n}. */
  public static String read(Path file) {
    StringBuilder whole = new StringBuilder();
    stream(
        file,
        MAX_WHOLE_MIB,
        text -> {
          for (String line = text.readLine(); line != null; line = text.readLine()) {
            whole.append(line).append('\n');
          }
        });
    return whole.toString();
  }

  /** Returns the settings of a properties file, without the spaces around each value. */
  public static Map<String, String> readProperties(Path file) {
    Properties properties = new Properties();
    try {
      properties.load(new StringReader(read(file)));
    } catch (IOException | IllegalArgumentException e) {
      throw new BadInputException(file + " is not a properties file: " + e.getMessage(), e);
    }
    Map<String, String> settings = new HashMap<>();
    properties.forEach((key, value) -> settings.put(key.toString(), value.toString().strip()));
    return settings;
  }

  /** Passes the handler a reader, for a file that may be too large to hold in memory. */
  public static void stream(Path file, TextHandler handler) {
    stream(file, MAX_STREAMED_MIB, handler);
  }

  private static void stream(Path file, long maxMib, TextHandler handler) {
    try (BufferedReader reader = new BufferedReader(new UnicodeReader(open(file, maxMib)))) {
      handler.handle(reader);
    } catch (NoSuchFileException e) {
      throw new BadInputException("There is no file " + file + ".", e);
    } catch (AccessDeniedException e) {
      throw new BadInputException("You have no permission to read " + file + ".", e);
    } catch (CharacterCodingException e) {
      throw new BadInputException(file + " is not UTF-8 text. Save it as UTF-8.", e);
    } catch (IOException e) {
      throw new BadInputException("Cannot read " + file + ": " + e.getMessage(), e);
    }
  }

  private static InputStream open(Path file, long maxMib) throws IOException {
    IOException tooLarge = new IOException("it is over the limit of " + maxMib + " MiB.");
    if (Files.isRegularFile(file) && Files.size(file) > maxMib << 20) {
      throw tooLarge;
    }
    return BoundedInputStream.builder()
        .setInputStream(file.toString().equals("-") ? System.in : Files.newInputStream(file))
        .setMaxCount((maxMib << 20) + 1)
        .setOnMaxCount(
            (max, count) -> {
              throw tooLarge;
            })
        .get();
  }
}
