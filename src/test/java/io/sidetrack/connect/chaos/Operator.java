package io.sidetrack.connect.chaos;

import static java.util.stream.Collectors.toSet;

import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.OpenCase;
import io.sidetrack.connect.letter.Request;
import io.sidetrack.connect.letter.Wire;
import io.sidetrack.connect.rig.Broker;
import io.sidetrack.connect.rig.Kafka;
import io.sidetrack.connect.rig.Wait;
import io.sidetrack.connect.store.Cluster;
import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.triage.Case;
import io.sidetrack.connect.triage.Errand;
import io.sidetrack.connect.triage.Item;
import io.sidetrack.connect.triage.Triage;
import io.sidetrack.connect.triage.WrappedSink;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * Works through the dead letters all the while, with the code behind the CLI. It discards garbage,
 * corrects and replays the rest, and leaves overtaken letters open. It waits for no answer, so some
 * requests are repeats, and some are out of date when they arrive.
 */
final class Operator implements AutoCloseable {
  private static final int ROUND_SECONDS = 2;

  private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
  private final Cluster cluster;
  private final Triage dlqAdmin;
  private volatile RuntimeException failure;

  Operator(Broker broker) {
    cluster = Cluster.connect(broker.clientSettings(), "chaos");
    WrappedSink sink =
        Wait.patiently()
            .ignoreExceptions()
            .until(() -> WrappedSink.find(cluster, Site.CONNECTOR), found -> true);
    dlqAdmin = Triage.open(cluster, sink, Map.of());
    thread.scheduleWithFixedDelay(this::handleDeadLetters, 0, ROUND_SECONDS, TimeUnit.SECONDS);
  }

  /** The open cases that something should still happen to. */
  List<Case> unsettledCases() {
    if (failure != null) {
      throw failure;
    }
    dlqAdmin.journal().refresh();
    return dlqAdmin.journal().cases().stream()
        .filter(c -> !isDeadWithNoRequest(c) || !c.entry().overtaken())
        .toList();
  }

  /** The open cases whose bytes can be read. */
  Set<Address> openCases() {
    return dlqAdmin.recordReader().read(dlqAdmin.journal().cases()).stream()
        .filter(stored -> stored.copyStatus() == Item.Copy.CURRENT)
        .map(Item::id)
        .collect(toSet());
  }

  private void handleDeadLetters() {
    try (Errand session = dlqAdmin.openRequestSession("chaos", "", 0)) {
      List<Case> dead = unsettledCases().stream().filter(Operator::isDeadWithNoRequest).toList();
      dlqAdmin.recordReader().read(dead).forEach(stored -> replayOrDiscard(session, stored));
      session.flush();
    } catch (ClusterException brokerIsDown) {
      // The next round finds the same letters.
    } catch (RuntimeException e) {
      failure = e;
    }
  }

  private static void replayOrDiscard(Errand session, Item stored) {
    Wire recordBytes = stored.record().bytes();
    String value = String.valueOf(Kafka.text(recordBytes.value()));
    if (value.startsWith("<")) {
      session.discardOrRelease(Request.Action.DISCARD, stored.openCase());
    } else {
      byte[] corrected = Kafka.bytes(value.replace("\"amount\":-", "\"amount\":"));
      session.replay(stored, new Wire(recordBytes.key(), corrected, recordBytes.headers()), false);
    }
  }

  private static boolean isDeadWithNoRequest(Case c) {
    return c.state() == OpenCase.State.DEAD && c.entry().note() == null;
  }

  @Override
  public void close() throws InterruptedException {
    thread.shutdown();
    thread.awaitTermination(2, TimeUnit.MINUTES);
    dlqAdmin.close();
    cluster.close();
  }
}
