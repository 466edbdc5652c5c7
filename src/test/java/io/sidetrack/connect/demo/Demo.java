package io.sidetrack.connect.demo;

import io.sidetrack.connect.cli.Cli;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.rig.Broker;
import io.sidetrack.connect.rig.ChildProcess;
import io.sidetrack.connect.rig.DeadLetterChecks;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.Sandbox;
import java.io.PrintStream;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.utils.Utils;

/** The program behind {@code bin/demo}. Every count that it prints is read back from a server. */
public final class Demo {
  private static final int ORDERS = 10_000;
  private static final int ORDERS_TO_PLAY_WITH = 6000;
  private static final Duration OUTAGE = Duration.ofSeconds(5);
  private static final String NEGATIVE = "error.code == '23514'";
  private static final String REPAIR = "set amount = -value.amount";

  private static volatile boolean ending;

  private final PrintStream out;
  private final Sandbox box;
  private final DemoEnvironment environment;
  private final Cli cli;
  private final DeployedConnector sink;
  private int step;

  public static void main(String[] args) throws InterruptedException {
    Runtime.getRuntime().addShutdownHook(new Thread(() -> ending = true));
    try (Sandbox box = new Sandbox()) {
      Demo demo = new Demo(box, System.out);
      demo.show();
      if (List.of(args).contains("--keep")) {
        demo.handOver();
        new CountDownLatch(1).await();
      }
      System.out.println("\nRun bin/demo --keep to try the CLI and the console yourself.");
    } catch (RuntimeException | AssertionError e) {
      // After Ctrl-C the servers stop, which makes the running step fail.
      if (!ending) {
        e.printStackTrace();
        System.err.println("The demo failed. The logs are in " + Folders.TARGET.resolve("rig"));
      }
      System.exit(1);
    }
    System.exit(0);
  }

  Demo(Sandbox box, PrintStream out) {
    this.out = out;
    this.box = box;
    out.printf(
        "Starting Kafka %s, a Connect worker and PostgreSQL, on loopback.%n", Broker.VERSION);
    environment = new DemoEnvironment(box);
    cli = new Cli(environment.broker.bootstrapServers());
    sink = environment.deploySink();
    out.printf(
        "The connector '%s' is Debezium's JDBC sink, wrapped in Sidetrack.%n",
        DemoEnvironment.SINK);
  }

  void show() {
    heading("Send %,d orders, half Avro and half JSON. Eleven of them are bad.", ORDERS);
    print("One has a stray field. That looks like an outage, until the sink takes a later order.");
    environment.send(1, ORDERS / 2);
    sink.awaitNoLag(DemoEnvironment.TOPIC);
    sink.await().until(() -> strayOrder().isPresent());
    printCounts("Halfway");
    showOutage();
    heading("See what was set aside, and why.");
    sidetrack("status", DemoEnvironment.SINK);
    showCorrection();
    showAddedColumn();
    showDiscard();
  }

  private void showOutage() {
    heading("Stop PostgreSQL while the rest arrive. Sidetrack holds the line.");
    environment.postgres.stop();
    environment.send(ORDERS / 2 + 1, ORDERS);
    sink.awaitEvent(Event.Type.HOLD_BEGAN);
    Utils.sleep(OUTAGE.toMillis());
    print(
        "%,d orders wait in Kafka, the DLQ still has %d, and the task is %s.",
        sink.lag(DemoEnvironment.TOPIC), sink.deadLetters().size(), sink.taskStates().get(0));
    sidetrack("status", DemoEnvironment.SINK);

    heading("Start PostgreSQL again. Nobody restarts the connector.");
    environment.postgres.start();
    sink.awaitNoLag(DemoEnvironment.TOPIC);
    printCounts("Caught up");
  }

  private void showCorrection() {
    heading("Correct the negative amounts with the reprocessor connector.");
    print("reprocess.where  = %s", NEGATIVE);
    print("reprocess.repair = %s", REPAIR);
    long others = sink.deadLetters().stream().filter(deadLetter -> !isNegative(deadLetter)).count();
    DeployedConnector reprocessor =
        environment.deployReprocessor(
            Map.of("reprocess.where", NEGATIVE, "reprocess.repair", REPAIR));
    cli.awaitCases(sink, (int) others, 0);
    reprocessor.delete();
    print(
        "%d replayed through %s-retry-1: %,d rows in PostgreSQL.",
        sink.events(Event.Type.CLOSED).size(),
        DemoEnvironment.SINK,
        environment.database.count(DemoEnvironment.TOPIC));
  }

  private void showAddedColumn() {
    heading("Add the column that the stray field needs, and replay that order.");
    environment.database.execute("ALTER TABLE " + DemoEnvironment.TOPIC + " ADD coupon text");
    sidetrack("replay", DemoEnvironment.SINK, strayOrder().orElseThrow(), "--yes");
    print("%,d rows in PostgreSQL.", environment.database.count(DemoEnvironment.TOPIC));
  }

  /** The id of the order with the stray field, once it is in the DLQ. */
  private Optional<String> strayOrder() {
    return sink.deadLetters().stream()
        .filter(deadLetter -> "missing-table".equals(DeadLetterChecks.code(deadLetter)))
        .map(DeadLetterChecks::origin)
        .findFirst();
  }

  private void showDiscard() {
    heading("Discard what never was an order.");
    sidetrack("discard", DemoEnvironment.SINK, "--all", "--yes");
    sidetrack("status", DemoEnvironment.SINK);
  }

  /** Leaves some dead letters and the console for the user. */
  void handOver() {
    long before = sink.deadLetters().size();
    environment.send(ORDERS + 1, ORDERS + ORDERS_TO_PLAY_WITH);
    sink.awaitNoLag(DemoEnvironment.TOPIC);
    List<ConsumerRecord<byte[], byte[]>> deadLetters = sink.deadLetters();
    String example =
        DeadLetterChecks.origin(
            deadLetters.stream().skip(before).filter(Demo::isNegative).findFirst().orElseThrow());
    String link = startConsole();
    String target =
        DemoEnvironment.SINK + " --bootstrap-server " + environment.broker.bootstrapServers();
    out.printf(
        "%nYour turn: %d new dead letters are open. Everything runs until Ctrl-C.%n%n",
        deadLetters.size() - before);
    print("Console   %s", link);
    print(
        "Connect   %s/connectors/%s/config", environment.worker.api().url(), DemoEnvironment.SINK);
    print("Database  psql %s", environment.database.uri());
    out.println();
    print("bin/sidetrack status %s", target);
    print("bin/sidetrack show %s %s", target, example);
    print("bin/sidetrack replay %s --where \"%s\" --set amount=-value.amount", target, NEGATIVE);
  }

  /**
   * Starts the console and returns its link, which holds a new token unless the user has set one.
   */
  private String startConsole() {
    String launcher = Folders.PROJECT.resolve("bin/sidetrack").toString();
    String servers = environment.broker.bootstrapServers();
    ChildProcess console =
        box.own(
            new ChildProcess(
                "console",
                List.of(
                    launcher,
                    "console",
                    DemoEnvironment.SINK,
                    "--port=0",
                    "--bootstrap-server=" + servers)));
    console.start(() -> linkOf(console) != null);
    return linkOf(console);
  }

  private static String linkOf(ChildProcess console) {
    return console
        .log()
        .lines()
        .filter(line -> line.startsWith("http://"))
        .findFirst()
        .orElseThrow();
  }

  private static boolean isNegative(ConsumerRecord<byte[], byte[]> deadLetter) {
    return "23514".equals(DeadLetterChecks.code(deadLetter));
  }

  private void printCounts(String when) {
    print(
        "%s: %,d rows in PostgreSQL, %d dead letters, and the task is %s.",
        when,
        environment.database.count(DemoEnvironment.TOPIC),
        sink.deadLetters().size(),
        sink.taskStates().get(0));
  }

  private void sidetrack(String... arguments) {
    print("$ sidetrack %s", String.join(" ", arguments));
    String output = cli.run((Object[]) arguments).ok().out();
    output.lines().filter(line -> !line.isBlank()).forEach(line -> print("  %s", line));
  }

  private void heading(String format, Object... values) {
    out.printf("%n%d. %s%n", ++step, String.format(Locale.ROOT, format, values));
  }

  private void print(String format, Object... values) {
    out.println("   " + String.format(Locale.ROOT, format, values));
  }
}
