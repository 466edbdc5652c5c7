package io.sidetrack.connect.util;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.function.Supplier;
import org.apache.kafka.connect.errors.RetriableException;
import org.junit.jupiter.api.Test;

class LargeStackTest {
  private final Thread caller = Thread.currentThread();

  private static int recurseWithoutEnd() {
    return recurseWithoutEnd() + 1;
  }

  private <T> T afterOneOverflow(Supplier<T> work) {
    return LargeStack.retryOnOverflow(
        () -> {
          if (Thread.currentThread().equals(caller)) {
            recurseWithoutEnd();
          }
          return work.get();
        });
  }

  @Test
  void workThatFitsStaysOnTheCallingThread() {
    assertThat(LargeStack.retryOnOverflow(Thread::currentThread)).isSameAs(caller);
  }

  @Test
  void anOutageInTheSecondTryReachesTheCallerUnwrapped() {
    RetriableException outage = new RetriableException("The registry is down");

    assertThatThrownBy(
            () ->
                afterOneOverflow(
                    () -> {
                      throw outage;
                    }))
        .isSameAs(outage);
  }

  @Test
  void anInterruptedCallerGetsTheResultAndStaysInterrupted() {
    caller.interrupt();
    try {
      assertThat(afterOneOverflow(() -> "read")).isEqualTo("read");
    } finally {
      assertThat(Thread.interrupted()).isTrue();
    }
  }

  @Test
  void recursionWithoutEndStillOverflows() {
    assertThatThrownBy(() -> LargeStack.retryOnOverflow(LargeStackTest::recurseWithoutEnd))
        .isInstanceOf(StackOverflowError.class);
  }
}
