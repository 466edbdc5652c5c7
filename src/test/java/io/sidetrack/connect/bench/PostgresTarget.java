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
import java.util.Map;
import java.util.function.Function;

/** A JDBC sink and its table. */
final class PostgresTarget implements Target {
  private final String name;
  private final Database database;
  private final Function<String, Map<String, String>> config;
  private final Connection connection;
  private String table;

  private PostgresTarget(String name, Database db, Function<String, Map<String, String>> config) {
    this.name = name;
    this.database = db;
    this.config = config;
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
    return config.apply(topic);
  }

  /** Ids count up from 1, so the index rules out most answers without a scan. */
  @Override
  public boolean hasAtLeast(long rows) {
    return number("max(id)") >= rows && rows() >= rows;
  }

  @Override
  public long rows() {
    return number("count(*)");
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

  private long number(String aggregate) {
    return Unchecked.get(
        () -> {
          try (PreparedStatement query =
                  connection.prepareStatement("SELECT " + aggregate + " FROM " + table);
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
