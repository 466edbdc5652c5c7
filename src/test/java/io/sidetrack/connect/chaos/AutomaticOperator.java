package io.sidetrack.connect.chaos;

import static java.util.stream.Collectors.toSet;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.letter.record.Requester;
import io.sidetrack.connect.rig.Broker;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.Wait;
import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.triage.admin.DlqAdmin;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.StoredRecord;
import io.sidetrack.connect.triage.query.WrappedConnector;
import io.sidetrack.connect.triage.request.RequestSession;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * Handles dead letters throughout the run, with the same code as the CLI. It discards undecodable
 * records, corrects and replays the rest, and leaves overtaken cases open. It does not wait for
 * answers, so some of its requests are duplicates, and some are out of date when they arrive.
 */
final class AutomaticOperator implements AutoCloseable {
  private static final int ROUND_SECONDS = 2;

  private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
  private final ClusterClient cluster;
  private final DlqAdmin dlqAdmin;
  private volatile RuntimeException failure;

  AutomaticOperator(Broker broker) {
    cluster = ClusterClient.connect(broker.clientSettings(), "chaos");
    WrappedConnector sink =
        Wait.patiently()
            .ignoreExceptions()
            .until(() -> WrappedConnector.find(cluster, ChaosEnvironment.CONNECTOR), found -> true);
    dlqAdmin = DlqAdmin.open(cluster, sink, Map.of());
    thread.scheduleWithFixedDelay(this::handleDeadLetters, 0, ROUND_SECONDS, TimeUnit.SECONDS);
  }

  /** Returns the open cases that the task or this operator still has to act on. */
  List<CaseSummary> unsettledCases() {
    if (failure != null) {
      throw failure;
    }
    dlqAdmin.journal().refresh();
    return dlqAdmin.journal().cases().stream()
        .filter(c -> !isDeadWithNoRequest(c) || !c.entry().overtaken())
        .toList();
  }

  /** The open cases whose bytes can be read. */
  Set<RecordAddress> openCases() {
    return dlqAdmin.recordReader().read(dlqAdmin.journal().cases()).stream()
        .filter(stored -> stored.copyStatus() == StoredRecord.CopyStatus.CURRENT)
        .map(StoredRecord::id)
        .collect(toSet());
  }

  private void handleDeadLetters() {
    try (RequestSession session = dlqAdmin.openRequestSession(Requester.typed("chaos", ""), 0)) {
      List<CaseSummary> dead =
          unsettledCases().stream().filter(AutomaticOperator::isDeadWithNoRequest).toList();
      dlqAdmin.recordReader().read(dead).forEach(stored -> replayOrDiscard(session, stored));
      session.flush();
    } catch (ClusterException brokerIsDown) {
      // The next round finds the same dead letters and tries again.
    } catch (RuntimeException e) {
      failure = e;
    }
  }

  private static void replayOrDiscard(RequestSession session, StoredRecord stored) {
    RecordBytes recordBytes = stored.record().bytes();
    String value = String.valueOf(KafkaTestClient.text(recordBytes.value()));
    if (value.startsWith("<")) {
      session.discardOrRelease(OperatorRequest.Action.DISCARD, stored.openCase());
    } else {
      byte[] corrected = KafkaTestClient.bytes(value.replace("\"amount\":-", "\"amount\":"));
      session.replay(
          stored, new RecordBytes(recordBytes.key(), corrected, recordBytes.headers()), false);
    }
  }

  private static boolean isDeadWithNoRequest(CaseSummary c) {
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
