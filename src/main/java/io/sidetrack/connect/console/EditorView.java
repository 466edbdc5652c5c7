package io.sidetrack.connect.console;

import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.triage.codec.DisplayedPayload;
import io.sidetrack.connect.triage.codec.EditTemplates;
import io.sidetrack.connect.triage.codec.KeyOrValueCodec;
import org.apache.kafka.connect.errors.RetriableException;
import org.jspecify.annotations.Nullable;

/**
 * What the editor starts from, or why it cannot start.
 *
 * @param obstacle sentences that say why the record cannot be edited now. If it is set, the key and
 *     the value are null.
 * @param at where the record is stored, for {@link RecordEdit#at}; null if it has no open case
 * @param edited whether the record is itself an edit that failed, and so has an original
 */
record EditorView(
    @Nullable String obstacle,
    @Nullable String at,
    boolean edited,
    @Nullable Failure failure,
    @Nullable Part key,
    @Nullable Part value) {

  /**
   * A key or a value to edit.
   *
   * @param problem why the connector cannot read it, if so
   * @param envelope the same data in JsonConverter's envelope, where the connector reads one
   * @param latin1 bytes that are not UTF-8 as text, if they look like text
   */
  record Part(
      String format,
      String text,
      @Nullable String problem,
      @Nullable String envelope,
      @Nullable String latin1) {

    /**
     * Decodes one part of the record.
     *
     * @throws RetriableException if that needs a schema registry that is unreachable
     */
    static Part of(KeyOrValueCodec codec, RawRecord record) {
      DisplayedPayload shown = codec.decodeForEditing(record);
      return new Part(
          shown.format(),
          shown.editableText(),
          shown.problem(),
          EditTemplates.inEnvelope(codec, record, shown),
          EditTemplates.asLatin1(codec, record, shown));
    }
  }

  static EditorView blocked(String obstacle) {
    return new EditorView(obstacle, null, false, null, null, null);
  }
}
