package io.sidetrack.connect.cli.output;

import java.io.PrintWriter;

/** Prints a JSON array as its elements come, one on a line, so that its length costs no memory. */
public final class JsonArrayPrinter {
  private final PrintWriter out;
  private boolean begun;

  public JsonArrayPrinter(PrintWriter out) {
    this.out = out;
  }

  public void add(Object element) {
    out.println(begun ? "," : "[");
    out.print("  " + JsonOutput.line(element));
    begun = true;
  }

  /** Not on a failure, so that no script takes a part for the whole. */
  public void end() {
    out.println(begun ? System.lineSeparator() + "]" : "[]");
  }
}
