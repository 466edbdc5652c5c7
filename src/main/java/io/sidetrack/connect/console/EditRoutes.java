package io.sidetrack.connect.console;

import io.javalin.config.RoutesConfig;
import io.javalin.http.ConflictResponse;
import io.javalin.http.Context;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.triage.admin.DlqAdmin;
import io.sidetrack.connect.triage.codec.FieldChange;
import io.sidetrack.connect.triage.query.StoredRecord;
import java.util.List;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/** The route that checks an edit of a record. */
final class EditRoutes {
  private final ConnectorRegistry connectors;

  /** The fields that an edit changes, or the reason why the edit cannot be replayed. */
  record EditCheckResponse(List<FieldChange> changes, @Nullable String problem) {}

  EditRoutes(ConnectorRegistry connectors) {
    this.connectors = connectors;
  }

  void addTo(RoutesConfig routes) {
    routes.post(
        "/api/connectors/{name}/cases/{id}/check", request -> request.json(checkEdit(request)));
  }

  private EditCheckResponse checkEdit(Context request) {
    DlqAdmin dlqAdmin = connectors.openAndRefresh(request.pathParam("name")).admin();
    StoredRecord stored =
        RecordRoutes.readRecordOfOpenCase(dlqAdmin, RequestParams.parseId(request.pathParam("id")))
            .orElseThrow(() -> new ConflictResponse("The record's case has closed."));
    try {
      RecordBytes corrected =
          request.bodyAsClass(RecordEdit.class).applyTo(stored, dlqAdmin.codecs());
      return new EditCheckResponse(dlqAdmin.codecs().diff(stored.record(), corrected), null);
    } catch (DataException e) {
      return new EditCheckResponse(List.of(), e.getMessage());
    }
  }
}
