package io.sidetrack.connect.demo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Sandbox;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import org.junit.jupiter.api.Test;

@OnRig
class DemoIT {
  @Test
  void itEndsWithNothingOpenAndHandsOver(Sandbox box) {
    ByteArrayOutputStream screen = new ByteArrayOutputStream();
    Demo demo = new Demo(box, new PrintStream(screen, true, UTF_8));

    demo.show();
    demo.handOver();

    assertThat(screen.toString(UTF_8))
        .containsSubsequence(
            "4,995 rows in PostgreSQL, 5 dead letters",
            "5,000 orders wait in Kafka, the DLQ still has 5, and the task is RUNNING",
            "shop is holding",
            "9,990 rows in PostgreSQL, 10 dead letters, and the task is RUNNING",
            "10 open cases",
            "7 replayed through shop-retry-1: 9,997 rows",
            "No open cases",
            "6 new dead letters",
            "Console   http://127.0.0.1:");
  }
}
