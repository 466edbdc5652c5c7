package io.sidetrack.connect.profile;

import com.google.common.base.Throwables;
import java.lang.reflect.Field;
import java.sql.BatchUpdateException;
import org.apache.kafka.connect.sink.SinkTask;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The exception that Debezium's JDBC task stores when a {@code put} fails, and throws from every
 * later {@code put}. No method clears it, and a new task costs a Hibernate session factory and a
 * connection pool.
 *
 * <p>If the database has refused a batch of statements, nothing else is wrong with the task. It has
 * rolled the transaction back, since a failed rollback would have replaced the exception. Its
 * buffers last for one {@code put}, and its own retries go on with the same session. So in that one
 * case the private field is cleared.
 *
 * <p>Those facts come from the task's source and not from an API. Before adding a version, read its
 * {@code JdbcSinkConnectorTask}, {@code JdbcChangeEventSink} and record writers, and run the
 * conformance suite. The task of any other version is replaced.
 */
final class DebeziumStoredFailure {
  private static final Logger log = LoggerFactory.getLogger(DebeziumStoredFailure.class);
  private static final String KNOWN_VERSIONS = "3.5.";
  private static final String FIELD = "previousPutException";

  private DebeziumStoredFailure() {}

  static void clearIfBatchWasRefused(SinkTask task) {
    if (!task.version().startsWith(KNOWN_VERSIONS)) {
      return;
    }
    try {
      Field field = task.getClass().getDeclaredField(FIELD);
      field.setAccessible(true);
      if (field.get(task) instanceof Exception stored
          && Throwables.getCausalChain(stored).stream()
              .anyMatch(BatchUpdateException.class::isInstance)) {
        log.debug("Clearing the failure that Debezium's task has stored, as it has rolled back");
        field.set(task, null);
      }
    } catch (ReflectiveOperationException e) {
      log.debug("This build of Debezium's task has no field {}, so it stays broken", FIELD);
    }
  }
}
