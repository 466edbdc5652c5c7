package io.sidetrack.connect.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.rig.OnRig;
import org.junit.jupiter.api.Test;

@OnRig
class ChaosIT {
  @Test
  void thePromisesSurviveOneFaultOfEachKind() {
    Chaos chaos = new Chaos();
    chaos.seed = Long.getLong("chaos.seed", 1);
    chaos.faults = Fault.values().length;
    chaos.records = 14_000;
    chaos.faultyOneIn = 200;

    ChaosReport report = chaos.run();

    assertThat(report.broken()).isEmpty();
    assertThat(report.replayedAndDelivered()).isPositive();
  }
}
