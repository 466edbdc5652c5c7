package io.sidetrack.connect.console;

import io.javalin.config.RoutesConfig;
import io.javalin.http.ConflictResponse;
import io.javalin.http.Context;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.triage.admin.DlqAdmin;
import io.sidetrack.connect.triage.codec.FieldChange;
import io.sidetrack.connect.triage.query.StoredRecord;
import io.sidetrack.connect.triage.replay.StartingPoint;
import java.util.List;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.errors.RetriableException;
import org.jspecify.annotations.Nullable;

/** The routes of the editor: what it starts from, and the check of each draft. */
final class EditRoutes {
  private final ConnectorRegistry connectors;

  /**
   * The fields that an edit changes, or the reason why the edit cannot be replayed.
   *
   * @param delete whether the edit makes the record a delete
   * @param unchecked why it is not known whether the connector can read the edit; null if it can
   */
  record EditCheckResponse(
      List<FieldChange> changes,
      @Nullable String problem,
      boolean delete,
      @Nullable String unchecked) {}

  EditRoutes(ConnectorRegistry connectors) {
    this.connectors = connectors;
  }

  void addTo(RoutesConfig routes) {
    routes.get(
        "/api/connectors/{name}/cases/{id}/edit", request -> request.json(openEditor(request)));
    routes.post(
        "/api/connectors/{name}/cases/{id}/check", request -> request.json(checkEdit(request)));
  }

  private EditorView openEditor(Context request) {
    ConnectorRegistry.OpenConnector connector =
        connectors.openAndRefresh(request.pathParam("name"));
    DlqAdmin dlqAdmin = connector.admin();
    RecordAddress id = RequestParams.parseId(request.pathParam("id"));
    StoredRecord stored = RecordRoutes.readRecordOfOpenCase(dlqAdmin, id).orElse(null);
    if (stored == null) {
      return EditorView.blocked(
          ClosedCases.findClosingEvent(connector, id)
              .map(ClosedCases::describe)
              .orElse("It has no open case."));
    } else if (stored.copyStatus() == StoredRecord.CopyStatus.GONE) {
      return EditorView.blocked("Its bytes have been deleted from Kafka.");
    }
    try {
      StartingPoint start = StartingPoint.of("original".equals(request.queryParam("from")));
      RawRecord record = start.recordOf(stored).record();
      return new EditorView(
          null,
          stored.location().toString(),
          stored.isEdited(),
          stored.failedRecord().failure(),
          EditorView.Part.of(dlqAdmin.codecs().keyCodec(), record),
          EditorView.Part.of(dlqAdmin.codecs().valueCodec(), record));
    } catch (DataException originalIsGone) {
      return EditorView.blocked(originalIsGone.getMessage() + ".");
    } catch (RetriableException e) {
      return EditorView.blocked(
          "It cannot be decoded without the schema registry. The editor opens as soon as that answers. "
              + e.getMessage());
    }
  }

  private EditCheckResponse checkEdit(Context request) {
    ConnectorRegistry.OpenConnector connector =
        connectors.openAndRefresh(request.pathParam("name"));
    DlqAdmin dlqAdmin = connector.admin();
    RecordAddress id = RequestParams.parseId(request.pathParam("id"));
    StoredRecord stored =
        RecordRoutes.readRecordOfOpenCase(dlqAdmin, id)
            .orElseThrow(() -> new ConflictResponse(ClosedCases.describe(connector, id)));
    try {
      RecordEdit.Checked edit = request.bodyAsClass(RecordEdit.class).check(stored, dlqAdmin);
      return new EditCheckResponse(
          dlqAdmin.codecs().diff(stored.record(), edit.bytes()),
          null,
          edit.delete(),
          edit.unchecked());
    } catch (DataException e) {
      return new EditCheckResponse(List.of(), e.getMessage(), false, null);
    }
  }
}
