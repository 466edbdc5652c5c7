package io.sidetrack.connect.chaos;

import static java.util.stream.Collectors.toMap;

import io.sidetrack.connect.rig.Database;
import java.util.List;
import java.util.Map;

/** The sink's table, with a trigger that logs every write in the writer's own transaction. */
record AccountsTable(Database database) {
  private static final String SCHEMA =
      """
      CREATE FUNCTION now_ms() RETURNS bigint LANGUAGE sql
        AS 'SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint';
      CREATE TABLE %1$s (
        id bigint PRIMARY KEY, serial int NOT NULL,
        amount bigint NOT NULL CHECK (amount >= 0), not_before bigint NOT NULL);
      CREATE TABLE writes (n bigserial, serial int, worker text, time bigint);
      CREATE FUNCTION log_write() RETURNS trigger LANGUAGE plpgsql AS $$
      BEGIN
        IF NEW.not_before > now_ms() THEN
          RAISE foreign_key_violation USING MESSAGE = 'the parent row is not there yet';
        END IF;
        INSERT INTO writes (serial, worker, time)
          VALUES (NEW.serial, current_setting('application_name'), now_ms());
        RETURN NULL;
      END $$;
      CREATE TRIGGER log_write AFTER INSERT OR UPDATE ON %1$s
        FOR EACH ROW EXECUTE FUNCTION log_write()""";

  /** One committed write. */
  record Write(int serial, String worker, long time) {}

  void create() {
    database.execute(SCHEMA.formatted(ChaosEnvironment.TOPIC));
  }

  /**
   * Returns the logged writes. A writer holds its row's lock while the trigger runs, so the order
   * of each account's writes is exact.
   */
  List<Write> writes() {
    return database.rows("SELECT serial, worker, time FROM writes ORDER BY n").stream()
        .map(row -> new Write(Integer.parseInt(row.get(0)), row.get(1), Long.parseLong(row.get(2))))
        .toList();
  }

  /** The serial number in each account's row. */
  Map<Long, Integer> rows() {
    return database.rows("SELECT id, serial FROM " + ChaosEnvironment.TOPIC).stream()
        .collect(toMap(row -> Long.valueOf(row.get(0)), row -> Integer.valueOf(row.get(1))));
  }
}
