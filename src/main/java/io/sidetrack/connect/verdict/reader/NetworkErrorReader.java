package io.sidetrack.connect.verdict.reader;

import static io.sidetrack.connect.verdict.rule.ErrorSignal.Kind.CLASS;
import static io.sidetrack.connect.verdict.rule.ErrorSignal.Kind.PHRASE;

import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.rule.BuiltInRule;
import io.sidetrack.connect.verdict.rule.SignalTable;

/** Knows the socket, DNS, TLS and timeout errors that the client of any target can throw. */
final class NetworkErrorReader implements ErrorReader {
  @Override
  public void registerErrorCodes(SignalTable table) {
    table
        .addRule(
            BuiltInRule.UNREACHABLE,
            CLASS,
            "SocketException",
            "InterruptedIOException",
            "UnknownHostException",
            "UnresolvedAddressException",
            "ClosedChannelException",
            "SSLException",
            "TimeoutException")
        .addRule(
            BuiltInRule.UNREACHABLE,
            PHRASE,
            "connection refused",
            "connection reset",
            "connection timed out",
            "connect timed out",
            "read timed out",
            "no route to host",
            "broken pipe")
        // No connection could be opened, so no record was sent.
        .setHoldAmbiguity(
            Ambiguity.NONE,
            CLASS,
            "NoRouteToHostException",
            "UnknownHostException",
            "UnresolvedAddressException",
            "SSLHandshakeException",
            "SSLPeerUnverifiedException")
        .setHoldAmbiguity(
            Ambiguity.NONE, PHRASE, "connection refused", "connect timed out", "no route to host");
  }
}
