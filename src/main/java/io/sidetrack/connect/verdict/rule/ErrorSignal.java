package io.sidetrack.connect.verdict.rule;

/**
 * One fact about an exception that can select a {@link BuiltInRule}, such as its SQLState, the name
 * of its class or a phrase in its message.
 *
 * @param value what is looked up in the {@link SignalTable}
 * @param code the error code that the user is shown, or empty if the signal has none
 * @param source the exception, somewhere in the cause chain, that has this signal
 */
public record ErrorSignal(Kind kind, String value, String code, Throwable source) {
  /**
   * The kind of a signal, such as a class name, an SQLState or a MongoDB code. Equal values of
   * different kinds are different signals, so MongoDB's code 40 is not taken for the SQLState class
   * 40. An error reader declares a kind for its target's codes.
   */
  public record Kind(String name) {
    /** The simple name of the exception's class, or of a superclass. */
    public static final Kind CLASS = new Kind("class");

    /** A phrase in the exception's message, in lower case. */
    public static final Kind PHRASE = new Kind("phrase");

    /** A name that an error reader gives to a message that it knows, and that has no code. */
    public static final Kind WORDING = new Kind("wording");
  }

  /** A signal whose value is also the code that the user is shown. */
  public static ErrorSignal ofCode(Kind kind, String code, Throwable source) {
    return new ErrorSignal(kind, code, code, source);
  }

  /** A signal with no code, so the user is shown the name of the rule that it selects. */
  public static ErrorSignal ofWording(String name, Throwable source) {
    return new ErrorSignal(Kind.WORDING, name, "", source);
  }

  public boolean hasKind(Kind other) {
    return kind.equals(other);
  }

  public boolean hasCode() {
    return !code.isEmpty();
  }
}
