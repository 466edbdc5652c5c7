package io.sidetrack.connect.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** A server process that can be killed, frozen and started again, and never outlives this JVM. */
public final class ChildProcess implements AutoCloseable {
  /** Flags that make a short-lived JVM cheap. Benchmarks replace them. */
  public static final List<String> LIGHTWEIGHT_JVM_FLAGS =
      List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xms256m", "-Xmx1g");

  /**
   * A shell script that kills the server once the script's standard input closes. The input closes
   * however this JVM ends, even by kill -9.
   */
  private static final String WATCHDOG = "trap '' HUP INT TERM; read -r _; kill -s \"$0\" \"$1\"";

  private static final Map<Process, Process> WATCHDOGS = new ConcurrentHashMap<>();

  private final List<String> command;
  private final String killSignal;
  private final Path log;
  private volatile Process process;

  /** Creates the process without starting it. Its output goes to {@code target/rig/NAME-N.log}. */
  public ChildProcess(String name, List<String> command) {
    this(name, command, "KILL");
  }

  ChildProcess(String name, List<String> command, String killSignal) {
    this.command = List.copyOf(command);
    this.killSignal = killSignal;
    this.log = Folders.newLog(name);
  }

  static List<String> java(List<String> flags, Path jars, String... mainAndArguments) {
    List<String> command = new ArrayList<>(List.of(Programs.JAVA, "-XX:-UsePerfData"));
    command.addAll(flags);
    command.addAll(List.of("-cp", jars + "/*"));
    command.addAll(List.of(mainAndArguments));
    return command;
  }

  static Process spawn(ProcessBuilder builder, String killSignal) {
    Process process = Unchecked.get(builder::start);
    Process watchdog =
        Unchecked.get(
            new ProcessBuilder("sh", "-c", WATCHDOG, killSignal, Long.toString(process.pid()))
                    .redirectOutput(Redirect.DISCARD)
                    .redirectError(Redirect.DISCARD)
                ::start);
    WATCHDOGS.put(process, watchdog);
    process.onExit().thenRun(() -> WATCHDOGS.remove(process).toHandle().destroyForcibly());
    return process;
  }

  static void endAll() {
    WATCHDOGS.forEach(ChildProcess::end);
  }

  private static void end(Process process, Process watchdog) {
    Unchecked.run(
        () -> {
          watchdog.getOutputStream().close();
          process.waitFor(10, TimeUnit.SECONDS);
        });
  }

  /**
   * Starts the process, and waits until {@code ready} returns true. Exceptions from {@code ready}
   * count as not ready.
   */
  public void start(Callable<Boolean> ready) {
    if (isAlive()) {
      throw new IllegalStateException("Already running: " + log);
    }
    process =
        spawn(
            new ProcessBuilder(command)
                .directory(new File(System.getProperty("java.io.tmpdir")))
                .redirectErrorStream(true)
                .redirectOutput(Redirect.appendTo(log.toFile())),
            killSignal);
    try {
      Wait.upTo(Duration.ofMinutes(3))
          .ignoreExceptions()
          .failFast("it exited", () -> !isAlive())
          .until(ready);
    } catch (RuntimeException e) {
      kill();
      List<String> lines = log().lines().toList();
      String tail = String.join("\n", lines.subList(Math.max(0, lines.size() - 30), lines.size()));
      throw new IllegalStateException("Did not start. " + log + " ends:\n" + tail, e);
    }
  }

  /** Asks the process to shut down, and waits until it has. */
  public void stop() {
    stop("TERM");
  }

  void stop(String signal) {
    signal(signal);
    Wait.patiently().alias("exit on SIG" + signal + "; see " + log).until(() -> !isAlive());
  }

  /** Ends the process with no chance to clean up. */
  public void kill() {
    Process watchdog = process == null ? null : WATCHDOGS.get(process);
    if (watchdog != null) {
      end(process, watchdog);
    }
  }

  public void freeze() {
    signal("STOP");
  }

  public void thaw() {
    signal("CONT");
  }

  private void signal(String signal) {
    if (!isAlive()) {
      throw new IllegalStateException("Not running: " + log);
    }
    Programs.run(List.of("sh", "-c", "kill -s " + signal + " " + pid())).orThrow();
  }

  public boolean isAlive() {
    return process != null && process.isAlive();
  }

  public long pid() {
    return process.pid();
  }

  /** CPU time used since the last start. */
  public Duration cpuTime() {
    return process.info().totalCpuDuration().orElseThrow();
  }

  /** All output so far, across restarts. */
  public String log() {
    return new String(Unchecked.get(() -> Files.readAllBytes(log)), UTF_8);
  }

  public Path logFile() {
    return log;
  }

  @Override
  public void close() {
    kill();
  }
}
