package io.sidetrack.connect.rig;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/**
 * One database and its user, both called {@code name}. A fault injected here affects no other
 * database on the server.
 */
public record Database(Postgres server, String name, String password) {
  public String url() {
    return "jdbc:postgresql://" + Ports.HOST + ":" + server.port() + "/" + name;
  }

  /** Returns a connection URI for psql, which includes the password. */
  public String uri() {
    return "postgresql://%s:%s@%s:%d/%1$s".formatted(name, password, Ports.HOST, server.port());
  }

  /** Runs SQL as this database's own user, so that the sink may write to what it creates. */
  public void execute(String sql) {
    Unchecked.run(
        () -> {
          try (Connection connection = DriverManager.getConnection(url(), name, password);
              Statement statement = connection.createStatement()) {
            statement.execute(sql);
          }
        });
  }

  /**
   * Returns each row's columns as text. It reads as the superuser, so it works while the sink's
   * user is locked out.
   */
  public List<List<String>> rows(String sql) {
    return Unchecked.get(() -> query(sql));
  }

  /** The first column of each row. */
  public List<String> column(String sql) {
    return rows(sql).stream().map(row -> row.get(0)).toList();
  }

  public long number(String sql) {
    return Long.parseLong(column(sql).get(0));
  }

  public long count(String table) {
    return number("SELECT count(*) FROM " + table);
  }

  /**
   * Ends the user's sessions and makes new ones read-only, as a failover to a replica does, or
   * writable again.
   */
  public void setReadOnly(boolean readOnly) {
    alter("DATABASE \"%s\" SET default_transaction_read_only = %s".formatted(name, readOnly));
  }

  /**
   * Ends the user's sessions and sets its password. Pass {@link #password()} to restore the
   * original.
   */
  public void changePassword(String newPassword) {
    alter("USER \"%s\" PASSWORD '%s'".formatted(name, newPassword));
  }

  /** The lines of the server's log that are about this database's user. */
  public List<String> log() {
    return server.process().log().lines().filter(line -> line.contains(" " + name + " ")).toList();
  }

  private void alter(String change) {
    server.admin().execute("ALTER " + change);
    server
        .admin()
        .execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '%s'"
                .formatted(name));
  }

  private List<List<String>> query(String sql) throws SQLException {
    Database admin = server.admin();
    try (Connection connection = DriverManager.getConnection(url(), admin.name, admin.password);
        Statement statement = connection.createStatement();
        ResultSet result = statement.executeQuery(sql)) {
      List<List<String>> rows = new ArrayList<>();
      while (result.next()) {
        List<String> row = new ArrayList<>();
        for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
          row.add(result.getString(column));
        }
        rows.add(row);
      }
      return rows;
    }
  }
}
