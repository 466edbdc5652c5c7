package io.sidetrack.connect.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.triage.admin.DlqAdmin;
import io.sidetrack.connect.triage.query.WrappedConnector;
import java.util.Map;

/**
 * Measures a task that starts with a million open cases: how soon it delivers, and how much heap
 * the cases take.
 */
final class CasesSuite implements Suite {
  private static final int CASES = 1_000_000;

  @Override
  public void run(BenchEnvironment environment) {
    int cases = environment.scaledSize(CASES);
    Measurements seconds = new Measurements();
    Measurements heap = new Measurements();
    Target target = new CountingTarget();
    try (SourceBacklog backlog = SourceBacklog.undecodable(environment, 1, cases, cases);
        BenchRun run = BenchRun.wrapped(environment, target, backlog)) {
      // The limit is above the number of cases, so that no case is archived.
      DeployedConnector connector =
          run.set("sidetrack.cases.limit", Integer.toString(2 * cases)).deploy();
      environment.progress("%,d cases opened in %.0f s".formatted(cases, run.time().seconds()));
      connector.awaitNoLag(backlog.topic());
      for (int round = 1; round <= environment.rounds(3); round++) {
        connector.stop();
        connector.await().until(() -> run.tasksWithPartitions() == 0);
        double heapBefore = environment.liveHeap();
        int rows = round;
        environment.kafka().send(Order.good(cases + round).record(backlog.topic()));
        seconds.add(
            environment.profile(
                "start with open cases",
                () -> {
                  long asked = System.nanoTime();
                  connector.call("PUT", "/resume", null);
                  return (run.await(() -> target.hasAtLeast(rows)) - asked) / 1e9;
                }));
        heap.add(environment.liveHeap() - heapBefore);
      }
      run.check(environment.rounds(3), backlog.bad());
      try (ClusterClient cluster =
              ClusterClient.connect(environment.broker().clientSettings(), "bench");
          DlqAdmin dlqAdmin =
              DlqAdmin.open(cluster, WrappedConnector.find(cluster, connector.name()), Map.of())) {
        dlqAdmin.journal().refresh();
        assertThat(dlqAdmin.readStatus().openCount()).as("open cases").isEqualTo(cases);
      }
    }
    environment.print(
        new MarkdownTable(
                "A task with %,d open cases".formatted(cases), "measure", "result", "goal")
            .row(
                "from resuming to the first record delivered, s",
                seconds.format("%.1f"),
                "under 15")
            .row("heap of the task, MB", heap.format("%.0f"), "under 100"));
  }
}
