package io.sidetrack.connect.text;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TextTest {
  @ParameterizedTest
  @ValueSource(strings = {"", "a b", "it's", "$HOME", "`echo x`", "a;b", "*", "~", "=ls", "\\\""})
  void aShellReadsAWordBackUnchanged(String text) throws IOException {
    Process shell =
        new ProcessBuilder("sh", "-c", "printf '[%s]' " + Quoting.shellWord(text)).start();

    assertThat(new String(shell.getInputStream().readAllBytes(), UTF_8))
        .isEqualTo("[" + text + "]");
  }

  @ParameterizedTest
  @ValueSource(strings = {"shop", "orders-0@17", "a:9092,b:9092", "--cause", "/etc/client.conf"})
  void aPlainWordHasNoQuotes(String text) {
    assertThat(Quoting.shellWord(text)).isEqualTo(text);
  }

  @Test
  void aLineHasNoBreaksOrEscapes() {
    String text = "a\r\n  b" + (char) 0x1b + "[2J" + (char) 0x202e + "c" + (char) 0x2028 + "d";

    assertThat(Quoting.oneLine(text)).isEqualTo("a b [2J c d");
  }

  @Test
  void aLogArgumentCannotForgeALine() {
    assertThat(Quoting.forLog("orders\nWARN forged")).hasToString("orders WARN forged");
    assertThat(Quoting.forLog(null)).hasToString("none");
  }

  @Test
  void aLineIsNeverCutInsideACharacter() {
    assertThat(Quoting.oneLine("a😀b", 2)).isEqualTo("a😀...");
    assertThat(Quoting.oneLine("a😀", 2)).isEqualTo("a😀");
  }

  @Test
  void aListIsReadAsPeopleTypeIt() {
    assertThat(CommaLists.split(" a, b ,,c,")).containsExactly("a", "b", "c");
    assertThat(CommaLists.split(null)).isEmpty();
  }

  @Test
  void aLongListCountsWhatItLeavesOut() {
    assertThat(CommaLists.joinFirst(2, List.of(1, 2))).isEqualTo("1, 2");
    assertThat(CommaLists.joinFirst(2, List.of(1, 2, 3))).isEqualTo("1, 2 and 1 more");
    assertThat(CommaLists.joinWithRemainder(List.of("a"), 1201)).isEqualTo("a and 1,200 more");
  }
}
