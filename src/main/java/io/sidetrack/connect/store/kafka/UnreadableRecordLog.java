package io.sidetrack.connect.store.kafka;

import io.sidetrack.connect.letter.FormatException;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.JournalSerde;
import io.sidetrack.connect.text.Quoting;
import java.util.HashSet;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Logs the journal records that one reader skips. It logs each record once, and after the first few
 * only a sample, because a misdirected producer may have written millions. A record's key and value
 * are never logged, since they may be anyone's data. It is not thread-safe.
 */
public final class UnreadableRecordLog {
  private static final Logger log = LoggerFactory.getLogger(UnreadableRecordLog.class);
  private static final int ALWAYS_LOGGED = 32;

  private final Set<RecordAddress> logged = new HashSet<>();
  private long skipped;

  /** Logs a record, which {@link JournalSerde} refused with this exception. */
  public void add(ConsumerRecord<byte[], byte[]> record, FormatException why) {
    RecordAddress at = new RecordAddress(record.topic(), record.partition(), record.offset());
    if (logged.contains(at)) {
      return;
    }
    skipped++;
    if (JournalSerde.voidEntryFor(RecordBytes.of(record)) instanceof JournalEntry.CaseEntry c) {
      logged.add(at);
      log.error(
          "Skipping the journal record at {}, which has the key of the case of {}. {}. The case keeps its last readable state. If it has none, it is lost, and sidetrack status says so.",
          at,
          Quoting.forLog(new RecordAddress(c.source(), c.slot())),
          why.getMessage());
    } else if (skipped <= ALWAYS_LOGGED || Long.bitCount(skipped) == 1) {
      logged.add(at);
      log.warn(
          "Skipping the journal record at {} ({} skipped so far). {}. Only Sidetrack may write to its journal.",
          at,
          skipped,
          why.getMessage());
    }
  }
}
