package io.sidetrack.connect.bench;

import io.sidetrack.connect.rig.ChildProcess;
import io.sidetrack.connect.rig.DeployedConnector;
import java.time.Duration;
import java.util.List;

/**
 * Measures the CPU that a task uses while no record comes. Ten tasks run, so that their use stands
 * out from the noise.
 */
final class IdleSuite implements Suite {
  private static final int TASKS = 10;
  private static final Duration SETTLE = Duration.ofSeconds(30);
  private static final Duration ROUND = Duration.ofSeconds(5);

  /** Percent of one core. */
  private record Load(Measurements worker, Measurements broker) {}

  @Override
  public void run(BenchEnvironment environment) {
    MarkdownTable table =
        new MarkdownTable(
            "CPU while idle, in percent of one core",
            "tasks",
            "worker",
            "worker, for each task",
            "goal",
            "broker",
            "broker, for each task");
    Load none = watch(environment);
    table.row("none", none.worker.format("%.1f"), "", "", none.broker.format("%.1f"), "");
    for (boolean wrapped : List.of(false, true)) {
      Target target = new CountingTarget();
      try (SourceBacklog topic = SourceBacklog.empty(environment, TASKS);
          BenchRun run =
              wrapped
                  ? BenchRun.wrapped(environment, target, topic)
                  : BenchRun.plain(environment, target, topic)) {
        DeployedConnector connector = run.set("tasks.max", Integer.toString(TASKS)).deploy();
        connector.await().until(() -> run.tasksWithPartitions() == TASKS);
        Load load = watch(environment);
        table.row(
            TASKS + (wrapped ? " wrapped" : " unwrapped"),
            load.worker.format("%.1f"),
            "%.2f".formatted((load.worker.median() - none.worker.median()) / TASKS),
            wrapped ? "under 1" : "",
            load.broker.format("%.1f"),
            "%.2f".formatted((load.broker.median() - none.broker.median()) / TASKS));
      }
    }
    environment.print(table);
  }

  private static Load watch(BenchEnvironment environment) {
    ChildProcess worker = environment.worker().process();
    ChildProcess broker = environment.broker().process();
    Load load = new Load(new Measurements(), new Measurements());
    environment.sleepScaled(SETTLE);
    for (int round = 0; round < environment.rounds(4); round++) {
      long start = System.nanoTime();
      Duration workerBefore = worker.cpuTime();
      Duration brokerBefore = broker.cpuTime();
      environment.sleepScaled(ROUND);
      double onePercent = (System.nanoTime() - start) / 100.0;
      load.worker.add(worker.cpuTime().minus(workerBefore).toNanos() / onePercent);
      load.broker.add(broker.cpuTime().minus(brokerBefore).toNanos() / onePercent);
    }
    return load;
  }
}
