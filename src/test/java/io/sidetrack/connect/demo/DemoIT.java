package io.sidetrack.connect.demo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.StartsFirst;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import org.junit.jupiter.api.Test;

@OnRig
@StartsFirst
class DemoIT {
  @Test
  void itEndsWithNothingOpenAndHandsOver(Sandbox box) {
    ByteArrayOutputStream screen = new ByteArrayOutputStream();
    Demo demo = new Demo(box, new PrintStream(screen, true, UTF_8));

    demo.show();
    demo.handOver();

    assertThat(screen.toString(UTF_8))
        .containsSubsequence(
            "4,994 rows in PostgreSQL, 6 dead letters",
            "5,000 orders wait in Kafka, the DLQ still has 6, and the task is RUNNING",
            "shop is holding",
            "9,989 rows in PostgreSQL, 11 dead letters, and the task is RUNNING",
            "11 open cases",
            "7 replayed through shop-retry-1: 9,996 rows",
            "stray field needs",
            "1 delivered",
            "9,997 rows",
            "No open cases",
            "6 new dead letters",
            "Console   http://127.0.0.1:");
  }
}
