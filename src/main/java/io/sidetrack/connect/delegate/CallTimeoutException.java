package io.sidetrack.connect.delegate;

import org.apache.kafka.connect.errors.ConnectException;

/** The sink's {@code start}, {@code open} or {@code stop} passed its deadline, and was given up. */
final class CallTimeoutException extends ConnectException {
  private static final long serialVersionUID = 1L;

  final transient BlockedCall call;

  CallTimeoutException(BlockedCall call) {
    super(call.summary());
    this.call = call;
  }
}
