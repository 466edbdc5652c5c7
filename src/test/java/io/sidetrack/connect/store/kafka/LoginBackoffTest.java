package io.sidetrack.connect.store.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.sidetrack.connect.store.ClusterException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class LoginBackoffTest {
  private final ClusterException refusal = new ClusterException("Refused.", "Log in.", null);
  private long second;
  private final LoginBackoff backoff = new LoginBackoff(() -> Instant.ofEpochSecond(second));

  private boolean admits() {
    return catchThrowable(backoff::admitClient) == null;
  }

  @Test
  void oneClientTriesAtGrowingIntervals() {
    List<Long> tries = new ArrayList<>();
    for (; second < 100; second++) {
      boolean first = admits();
      if (first) {
        assertThat(admits()).isEqualTo(second == 0);
        tries.add(second);
      }
      if (first || second == 1) {
        backoff.onRefusal(refusal);
      }
    }

    assertThat(tries).containsExactly(0L, 8L, 24L, 56L, 88L);
  }

  @Test
  void everyClientFollowsATrialThatIsNotRefused() {
    backoff.onRefusal(refusal);
    second = 8;
    assertThat(admits()).isTrue();

    second = 10;
    assertThat(List.of(admits(), admits(), admits())).containsOnly(true);
    backoff.onRefusal(refusal);
    second = 18;
    assertThat(admits()).isTrue();
  }
}
