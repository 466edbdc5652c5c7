package io.sidetrack.connect.verdict.classifier;

import java.sql.SQLException;
import java.util.List;

/**
 * Says when the class of a JDBC exception must give way to its SQLState.
 *
 * <p>A driver picks the class from the state, and Hibernate picks its wrapper from that class, so
 * neither knows more than the state does. They can know less: MariaDB's driver throws {@code
 * SQLTransientConnectionException} for every state that it does not list, such as a trigger's
 * 45000. Other classes, such as a socket's or a pool's, are evidence of their own.
 */
final class JdbcClasses {
  /**
   * The starts of states that name no cause, or whose cause only the class tells us. The class
   * still counts beside them.
   */
  private static final List<String> LEFT_TO_THE_CLASS =
      List.of(
          // The general errors of ODBC and X/Open, and of distributed transactions.
          "HY",
          "S1",
          "XA",
          // MariaDB and MySQL: an interrupted statement, a lock wait in older drivers, a failover
          // within a transaction, and a packet that is too large to send.
          "70100",
          "41000",
          "25S03",
          "HZ000",
          // Oracle gives each of these to a whole range of error numbers.
          "61000",
          "66000",
          "72000");

  private JdbcClasses() {}

  static boolean isOutranked(ErrorSignal signal) {
    if (signal.kind() != ErrorSignal.Kind.CLASS
        || !(signal.value().startsWith("SQL") || signal.value().startsWith("JDBC"))) {
      return false;
    }
    for (Throwable cause : new CauseChain(signal.source()).all()) {
      String state = cause instanceof SQLException sql ? ErrorSignalExtractor.stateOf(sql) : null;
      if (state != null) {
        return LEFT_TO_THE_CLASS.stream().noneMatch(state::startsWith);
      }
    }
    return false;
  }
}
