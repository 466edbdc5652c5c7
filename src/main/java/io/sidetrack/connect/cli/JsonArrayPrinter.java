package io.sidetrack.connect.cli;

import java.io.PrintWriter;

/** Prints a JSON array as its elements come, one on a line, so that its length costs no memory. */
final class JsonArrayPrinter {
  private final PrintWriter out;
  private boolean begun;

  JsonArrayPrinter(PrintWriter out) {
    this.out = out;
  }

  void add(Object element) {
    out.println(begun ? "," : "[");
    out.print("  " + JsonOutput.line(element));
    begun = true;
  }

  /** Not on a failure, so that no script takes a part for the whole. */
  void end() {
    out.println(begun ? System.lineSeparator() + "]" : "[]");
  }
}
