package io.sidetrack.connect.delivery.task;

import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.text.Quoting;

/** A failure on one line of a log. Errors quote records, and a record must not forge a line. */
public final class LogText {
  private LogText() {}

  public static String of(Failure failure) {
    String code = failure.code().isEmpty() ? "" : "[" + failure.code() + "] ";
    String dispatcher = Quoting.oneLine(code + failure.rootCause()).strip();
    // Our own sentence goes on from here.
    return dispatcher.endsWith(".") ? dispatcher.substring(0, dispatcher.length() - 1) : dispatcher;
  }
}
