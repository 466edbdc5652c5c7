package io.sidetrack.connect.cli.output;

import java.io.PrintWriter;

/**
 * Prints a JSON array one element at a time, each on its own line, so that a long array is never
 * held in memory.
 */
public final class JsonArrayPrinter {
  private final PrintWriter out;
  private boolean begun;

  public JsonArrayPrinter(PrintWriter out) {
    this.out = out;
  }

  public void add(Object element) {
    out.println(begun ? "," : "[");
    out.print("  " + JsonOutput.toOneLineJson(element));
    begun = true;
  }

  /**
   * Prints the array's closing bracket. Do not call this after a failure. Without the bracket the
   * JSON is invalid, so no script can mistake a partial list for a complete list.
   */
  public void end() {
    out.println(begun ? System.lineSeparator() + "]" : "[]");
  }
}
