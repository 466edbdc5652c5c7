package io.sidetrack.connect.bench;

import io.sidetrack.connect.rig.Database;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.LocalBroker;
import io.sidetrack.connect.rig.Postgres;
import io.sidetrack.connect.rig.Programs;
import io.sidetrack.connect.rig.SharedServers;
import io.sidetrack.connect.rig.Unchecked;
import io.sidetrack.connect.rig.Worker;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** What the suites share: the command's options, and servers that start on first use. */
final class BenchEnvironment {
  /** The collector and heap that Kafka's own scripts choose, with the full JIT. */
  static final String[] JVM = {"-XX:+UseG1GC", "-XX:MaxGCPauseMillis=20", "-Xms1g", "-Xmx2g"};

  /** A run this long has already averaged out the machine's short slow periods. */
  private static final int LONG_RUN_SECONDS = 60;

  private final Integer rounds;
  private final List<String> runs;
  private final double scale;
  private final Path firstRelease;
  private final boolean jfr;
  private int serial;
  private LocalBroker broker;
  private Worker worker;
  private Database database;

  BenchEnvironment(
      Integer rounds, List<String> runs, double scale, Path firstRelease, boolean jfr) {
    this.rounds = rounds;
    this.runs = runs;
    this.scale = scale;
    this.firstRelease = firstRelease;
    this.jfr = jfr;
  }

  int rounds(int usual) {
    return rounds == null ? usual : rounds;
  }

  /** Whether a run that took this long is made again in the next round. */
  boolean repeats(BenchRun.Timing timing) {
    return rounds != null || timing.seconds() < LONG_RUN_SECONDS;
  }

  /** Whether {@code --runs} is absent, or names a word of the label. */
  boolean isChosen(String label) {
    return runs.isEmpty() || Stream.of(label.split(",? ")).anyMatch(runs::contains);
  }

  /** The CLI's archive of release 0.1.0. */
  Path firstRelease() {
    return firstRelease == null ? FirstRelease.buildCliArchive(this) : firstRelease;
  }

  int scaledSize(int usual) {
    return Math.max(1, (int) Math.round(usual * scale));
  }

  /** Sleeps, for suites that measure over a period of time. */
  void sleepScaled(Duration usual) {
    Unchecked.run(() -> Thread.sleep(scaledSize((int) usual.toMillis())));
  }

  /** A new name for a topic, table or connector. */
  String uniqueName(String suffix) {
    return "b%04d_%s".formatted(++serial, suffix);
  }

  LocalBroker broker() {
    if (broker == null) {
      broker = LocalBroker.builder().jvmFlags(JVM).set("file.delete.delay.ms", "0").start();
    }
    return broker;
  }

  KafkaTestClient kafka() {
    return broker().kafka();
  }

  /** A new Connect cluster, set up as users have it. */
  Worker.Builder cluster() {
    return Worker.on(broker()).jvmFlags(JVM).defaultCommitInterval();
  }

  Worker worker() {
    if (worker == null) {
      worker = cluster().start();
    }
    return worker;
  }

  /** Runs {@code work} with another worker in place of the usual one, and then ends that worker. */
  void withWorker(Worker.Builder other, Runnable work) {
    Worker usual = worker;
    try (Worker started = other.jvmFlags(JVM).start()) {
      worker = started;
      work.run();
    } finally {
      worker = usual;
    }
  }

  Postgres postgres() {
    return SharedServers.postgres();
  }

  Database database() {
    if (database == null) {
      database = postgres().createDatabase("bench");
    }
    return database;
  }

  /** The megabytes that survive a full collection in the worker. */
  double liveHeap() {
    String[] total = jcmd("GC.class_histogram").strip().split("\\s+");
    return Long.parseLong(total[total.length - 1]) / 1e6;
  }

  /** Runs {@code work}, and with --jfr records the worker meanwhile. A later round overwrites. */
  <T> T profile(String label, Supplier<T> work) {
    if (!jfr) {
      return work.get();
    }
    Path folder = Unchecked.get(() -> Files.createDirectories(Folders.TARGET.resolve("bench")));
    Path file = folder.resolve(label.replaceAll("[^\\w.]+", "-") + ".jfr");
    jcmd("JFR.start", "name=bench", "settings=profile");
    try {
      return work.get();
    } finally {
      jcmd("JFR.stop", "name=bench", "filename=" + file);
    }
  }

  private String jcmd(String... arguments) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(Programs.JAVA).resolveSibling("jcmd").toString());
    command.add(Long.toString(worker().process().pid()));
    command.addAll(List.of(arguments));
    return Programs.run(command).orThrow();
  }

  void progress(String text) {
    System.err.println(text);
  }

  void print(MarkdownTable table) {
    System.out.println(table);
  }
}
