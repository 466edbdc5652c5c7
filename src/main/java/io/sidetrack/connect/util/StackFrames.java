package io.sidetrack.connect.util;

import java.util.Arrays;

/** Says where an exception was thrown, for a plugin whose exceptions differ in nothing else. */
public final class StackFrames {
  private StackFrames() {}

  /** Whether the exception's own stack trace has a call of this method. Its causes are not read. */
  public static boolean hasCall(Throwable error, String className, String method) {
    return Arrays.stream(error.getStackTrace())
        .anyMatch(
            frame ->
                frame.getClassName().equals(className) && frame.getMethodName().equals(method));
  }

  /** Whether the exception's own stack trace has a class whose name begins with the prefix. */
  public static boolean hasClass(Throwable error, String prefix) {
    return Arrays.stream(error.getStackTrace())
        .anyMatch(frame -> frame.getClassName().startsWith(prefix));
  }
}
