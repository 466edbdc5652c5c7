package io.sidetrack.connect.verdict.reader;

import static io.sidetrack.connect.verdict.rule.ErrorSignal.Kind.CLASS;
import static io.sidetrack.connect.verdict.rule.ErrorSignal.Kind.PHRASE;

import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.rule.BuiltInRule;
import io.sidetrack.connect.verdict.rule.SignalTable;

/** Knows the socket, DNS, TLS and timeout errors that the client of any target can throw. */
final class NetworkErrorReader implements ErrorReader {
  @Override
  public void declareSignals(SignalTable table) {
    table
        .rule(
            BuiltInRule.UNREACHABLE,
            CLASS,
            "SocketException",
            "InterruptedIOException",
            "UnknownHostException",
            "UnresolvedAddressException",
            "ClosedChannelException",
            "SSLException",
            "TimeoutException")
        .rule(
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
        .holdAmbiguity(
            Ambiguity.NONE,
            CLASS,
            "NoRouteToHostException",
            "UnknownHostException",
            "UnresolvedAddressException",
            "SSLHandshakeException",
            "SSLPeerUnverifiedException")
        .holdAmbiguity(
            Ambiguity.NONE, PHRASE, "connection refused", "connect timed out", "no route to host");
  }
}
