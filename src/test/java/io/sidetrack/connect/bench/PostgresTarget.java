package io.sidetrack.connect.bench;

import io.sidetrack.connect.cases.RowRefusalTrigger;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.Database;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Unchecked;
import io.sidetrack.connect.testplugins.BatchJdbcSinkConnector;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.time.Duration;
import java.util.Map;
import java.util.function.Function;

/** A JDBC sink and its table. */
final class PostgresTarget implements Target {
  private final String name;
  private final Database database;
  private final Function<String, Map<String, String>> setUp;
  private final Connection connection;
  private String table;

  /** Given a new table, which is named after its topic, {@code setUp} returns the sink's config. */
  private PostgresTarget(String name, Database db, Function<String, Map<String, String>> setUp) {
    this.name = name;
    this.database = db;
    this.setUp = setUp;
    connection =
        Unchecked.get(() -> DriverManager.getConnection(db.url(), db.name(), db.password()));
  }

  static PostgresTarget debezium(BenchEnvironment environment) {
    Database database = environment.database();
    return new PostgresTarget(
        "Debezium JDBC on PostgreSQL",
        database,
        topic -> ConnectorConfigs.debezium(database, topic));
  }

  /** Debezium JDBC, and a table that takes this long for each row without using a core. */
  static PostgresTarget slowDebezium(BenchEnvironment environment, Duration rowDelay) {
    Database database = environment.database();
    return new PostgresTarget(
        "Debezium JDBC on PostgreSQL, at %d ms a row".formatted(rowDelay.toMillis()),
        database,
        table -> {
          database.execute(
              """
              CREATE OR REPLACE FUNCTION delay_row() RETURNS trigger LANGUAGE plpgsql AS $$
                BEGIN PERFORM pg_sleep(%d / 1000.0); RETURN NEW; END $$;
              CREATE TRIGGER delay_row BEFORE INSERT ON %s
                FOR EACH ROW EXECUTE FUNCTION delay_row()"""
                  .formatted(rowDelay.toMillis(), table));
          return ConnectorConfigs.debezium(database, table);
        });
  }

  static Target plainJdbc(BenchEnvironment environment) {
    Database database = environment.database();
    return new PostgresTarget(
        "A plain JDBC batch sink on PostgreSQL",
        database,
        topic -> {
          Map<String, String> config =
              ConnectorConfigs.sink(BatchJdbcSinkConnector.class.getName(), topic);
          config.put("connection.url", database.url());
          config.put("connection.username", database.name());
          config.put("connection.password", database.password());
          config.put("table", topic);
          return config;
        });
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public Map<String, String> prepare(String topic) {
    dropTable();
    table = topic;
    Order.createTable(database, table);
    // A vacuum would take a core from whichever run it happened to meet.
    database.execute("ALTER TABLE " + table + " SET (autovacuum_enabled = false)");
    return setUp.apply(topic);
  }

  /** Ids count up from 1, so the index rules out most answers without a scan. */
  @Override
  public boolean hasAtLeast(long rows) {
    return number("SELECT max(id) FROM " + table) >= rows && rows() >= rows;
  }

  @Override
  public long rows() {
    return number("SELECT count(*) FROM " + table);
  }

  @Override
  public void refuseFirst(boolean refuse) {
    database.execute(
        "ALTER TABLE "
            + table
            + (refuse ? " ADD CONSTRAINT later CHECK (id <> 1)" : " DROP CONSTRAINT later"));
  }

  /** Adds a trigger that refuses this customer's orders with the SQLState. */
  void refuseCustomer(String customer, String sqlState) {
    new RowRefusalTrigger(database, table, "customer").refuse(customer, sqlState);
  }

  /** The connections to the database, less the one that asks. */
  long sinkConnections() {
    return number(
        """
        SELECT count(*) FROM pg_stat_activity
        WHERE datname = current_database() AND usename = current_user AND pid <> pg_backend_pid()""");
  }

  private long number(String sql) {
    return Unchecked.get(
        () -> {
          try (PreparedStatement query = connection.prepareStatement(sql);
              ResultSet result = query.executeQuery()) {
            result.next();
            return result.getLong(1);
          }
        });
  }

  private void dropTable() {
    if (table != null) {
      database.execute("DROP TABLE " + table);
    }
  }

  @Override
  public void close() {
    dropTable();
    Unchecked.run(connection::close);
  }
}
