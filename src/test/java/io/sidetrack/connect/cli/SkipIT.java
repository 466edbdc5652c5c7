package io.sidetrack.connect.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.rig.DeadLetterChecks;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Sandbox;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** {@code sidetrack skip} against a wrapped Debezium sink and PostgreSQL. */
@OnRig
class SkipIT {
  private Cli cli;
  private FailingOrders orders;
  private String name;

  private void deploy(Sandbox box, int partitions) {
    cli = Cli.of(box);
    orders = FailingOrders.deploy(box, partitions);
    name = orders.sink().name();
  }

  private void assertDeadLettersAre(int... offsets) {
    var sources = orders.box().kafka().read(orders.topic());
    DeadLetterChecks.assertAreCopies(
        orders.sink().deadLetters(), IntStream.of(offsets).mapToObj(sources::get).toList());
  }

  @Test
  void aHoldNamesItsRecordAndOneCommandSetsItAside(Sandbox box) {
    deploy(box, 1);
    String id = orders.id(5);
    String command = "sidetrack skip " + name + " " + id;

    JsonNode hold = orders.holdAt(6);

    assertThat(hold.path("skip").asText()).isEqualTo(command);
    assertThat(hold.path("fingerprint").asText()).matches("\\p{XDigit}{8}");
    assertThat(hold.path("probes").textValue()).isNotBlank();
    assertThat(cli.run("status", name).ok().out())
        .containsPattern("Record +" + id)
        .contains("Probes", "If only this record is at fault: " + command);
    assertThat(cli.run("show", name, id).ok().out())
        .contains("Delivery is held at this record", "coupon", command);
    assertThat(orders.awaitHoldEvent(5).skip()).isEqualTo(command);
    assertThat(orders.sink().log()).contains(command);

    assertThat(cli.run("skip", name, orders.id(6), "--yes").expect(ExitCode.ATTENTION).out())
        .contains("neither held nor retrying", "held at " + id);
    assertThat(cli.run("skip", name, id, "--dry-run").ok().out()).contains("Would skip 1 record.");
    assertThat(box.kafka().count(name + "-retry-1")).isZero();
    assertThat(box.database().count(orders.topic())).isEqualTo(5);

    assertThat(cli.run("skip", name, id, "--yes", "--reason", "stray field").ok().out())
        .startsWith("1 skipped.")
        .contains("sidetrack show " + name + " " + id, "sidetrack replay " + name + " " + id);

    assertThat(cli.run("show", name, id).ok().out()).contains("dead", "stray field");
    assertThat(cli.run("skip", name, id, "--yes").expect(ExitCode.ATTENTION).out())
        .contains("a dead letter already");
    orders.awaitRows(10);
    assertDeadLettersAre(5);
    orders.awaitStatus(status -> status.path("state").asText().equals("flowing"));

    box.database().execute("ALTER TABLE " + orders.topic() + " ADD coupon text");
    cli.run("replay", name, id, "--allow-stale", "--yes").ok();
    orders.awaitRows(11);
  }

  @Test
  void aCauseIsSkippedUntilTheSinkConfirmsARecord(Sandbox box) {
    deploy(box, 2);
    String digits = orders.holdAt(3, 4, 5, 9).path("fingerprint").asText().substring(0, 4);

    JsonNode report = cli.run("skip", name, "--cause", digits, "--yes", "--json").ok().json();

    assertThat(report.path("skipped").asInt()).isEqualTo(3);
    assertThat(report.path("skippedIds"))
        .map(JsonNode::asText)
        .containsExactly(orders.id(2), orders.id(3), orders.id(4));
    orders.awaitStatus(
        status ->
            status.at("/holds/0/record").asText().equals(orders.id(8))
                && status.path("skippedCauses").isEmpty());
    assertDeadLettersAre(2, 3, 4);
    assertThat(box.database().count(orders.topic())).isEqualTo(5);
  }

  @Test
  void retryingCasesAreSkippedByIdWhilePausedAndByCause(Sandbox box) {
    deploy(box, 1);
    String cause = orders.retry(3).at("/causes/0/cause").asText();

    orders.sink().pause();
    assertThat(cli.run("skip", name, orders.id(1), "--yes").ok().out()).startsWith("1 skipped.");
    assertDeadLettersAre(1);
    orders.sink().resume();

    assertThat(cli.run("skip", name, "--cause", cause, "--yes").ok().out())
        .startsWith("2 skipped.")
        .contains("sidetrack replay " + name + " --cause " + cause, "until the sink next confirms");
    assertDeadLettersAre(0, 1, 2);
    assertThat(cli.awaitCases(orders.sink(), 3, 0).at("/skippedCauses/0/cause").asText())
        .isEqualTo(cause);
  }
}
