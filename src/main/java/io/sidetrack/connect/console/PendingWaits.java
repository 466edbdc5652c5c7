package io.sidetrack.connect.console;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.triage.admin.DlqAdmin;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.RequestStatus;
import io.sidetrack.connect.triage.query.RequestStatuses;
import io.sidetrack.connect.triage.request.RequestResult;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.KafkaException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What a job's pending requests wait for, as the words that follow "waits for".
 *
 * @param examples one for each kind of wait
 */
record PendingWaits(Map<RecordAddress, String> byId, List<String> examples) {
  static final PendingWaits UNKNOWN = new PendingWaits(Map.of(), List.of());

  private static final Logger log = LoggerFactory.getLogger(PendingWaits.class);

  /** Only the first records are looked up, because a job may have a million. */
  private static final int MAX_RECORDS = 1000;

  /** A failure to read the waits leaves them unknown, because it is no reason to end the job. */
  static PendingWaits read(DlqAdmin dlqAdmin, List<RecordAddress> pending) {
    try {
      return lookUp(dlqAdmin, pending);
    } catch (KafkaException e) {
      log.debug("Cannot read what the requests wait for, because of {}", e.getClass().getName());
      return UNKNOWN;
    }
  }

  private static PendingWaits lookUp(DlqAdmin dlqAdmin, List<RecordAddress> pending) {
    dlqAdmin.journal().refresh();
    RequestStatuses statuses = dlqAdmin.requestStatuses();
    Map<RecordAddress, String> byId = new HashMap<>();
    Map<RequestStatus.Wait, String> byKind = new EnumMap<>(RequestStatus.Wait.class);
    for (RecordAddress id : pending.subList(0, Math.min(pending.size(), MAX_RECORDS))) {
      for (CaseSummary c : dlqAdmin.journal().findCases(id)) {
        RequestStatus status = statuses.of(c);
        if (status != null) {
          byId.put(id, status.waitingFor());
          byKind.putIfAbsent(status.waitsFor(), status.waitingFor());
        }
      }
    }
    return new PendingWaits(byId, List.copyOf(byKind.values()));
  }

  /** The result, with its wait as its detail if it is pending. */
  RequestResult explain(RequestResult result) {
    String wait = result.id() == null ? null : byId.get(result.id());
    return wait == null || result.kind() != RequestResult.Kind.PENDING
        ? result
        : new RequestResult(result.id(), result.kind(), "Waits for " + wait);
  }
}
