package io.sidetrack.connect.cases;

import io.sidetrack.connect.rig.Database;

/** Makes a PostgreSQL table refuse chosen rows, for as long as a test likes. */
public final class RowRefusalTrigger {
  /** A missing parent row: it is retried. */
  static final String RETRIABLE = "23503";

  /** A broken check: it goes straight to the DLQ. */
  static final String PERMANENT = "23514";

  /** A procedure's own error, which no rule knows. */
  static final String UNKNOWN = "P0001";

  private final Database database;
  private final String patterns;

  /** Rows are chosen by the text in {@code column}. */
  public RowRefusalTrigger(Database database, String table, String column) {
    this.database = database;
    this.patterns = table + "_refusals";
    database.execute(
        """
        CREATE TABLE %1$s_refusals (pattern text PRIMARY KEY, state text);
        CREATE FUNCTION %1$s_refuse() RETURNS trigger LANGUAGE plpgsql AS $$
          DECLARE code text := (SELECT max(state) FROM %1$s_refusals WHERE NEW.%2$s LIKE pattern);
          BEGIN
            IF code IS NOT NULL THEN RAISE 'Refused' USING ERRCODE = code; END IF;
            RETURN NEW;
          END $$;
        CREATE TRIGGER refuse BEFORE INSERT ON %1$s FOR EACH ROW EXECUTE FUNCTION %1$s_refuse()"""
            .formatted(table, column));
  }

  /** Refuses the rows that match a pattern for SQL's LIKE. */
  public void refuse(String pattern, String sqlState) {
    database.execute(
        "INSERT INTO %s VALUES ('%s', '%s') ON CONFLICT (pattern) DO UPDATE SET state = excluded.state"
            .formatted(patterns, pattern, sqlState));
  }

  void acceptAll() {
    database.execute("DELETE FROM " + patterns);
  }
}
