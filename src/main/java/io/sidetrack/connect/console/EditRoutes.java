package io.sidetrack.connect.console;

import io.javalin.config.RoutesConfig;
import io.javalin.http.ConflictResponse;
import io.javalin.http.Context;
import io.sidetrack.connect.triage.admin.DlqAdmin;
import io.sidetrack.connect.triage.codec.FieldChange;
import io.sidetrack.connect.triage.query.StoredRecord;
import java.util.List;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/** The route that checks an edit of a record. */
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
    routes.post(
        "/api/connectors/{name}/cases/{id}/check", request -> request.json(checkEdit(request)));
  }

  private EditCheckResponse checkEdit(Context request) {
    DlqAdmin dlqAdmin = connectors.openAndRefresh(request.pathParam("name")).admin();
    StoredRecord stored =
        RecordRoutes.readRecordOfOpenCase(dlqAdmin, RequestParams.parseId(request.pathParam("id")))
            .orElseThrow(() -> new ConflictResponse("The record's case has closed."));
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
