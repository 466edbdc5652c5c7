package io.sidetrack.connect.rig;

import java.util.function.Supplier;

/**
 * The servers that everything in this JVM shares. Each starts on first use and ends with the JVM. A
 * test that stops or reconfigures a server starts one of its own.
 */
public final class SharedServers {
  private static final Lazy<Broker> BROKER = new Lazy<>(Broker::start);
  private static final Lazy<Worker> WORKER = new Lazy<>(() -> Worker.on(broker()).start());
  private static final Lazy<Worker> ICEBERG_WORKER =
      new Lazy<>(() -> IcebergTable.workerOn(broker()).start());
  private static final Lazy<Postgres> POSTGRES = new Lazy<>(Postgres::launch);
  private static final Lazy<Mongo> MONGO = new Lazy<>(Mongo::launch);

  private SharedServers() {}

  public static Broker broker() {
    return BROKER.get();
  }

  public static Worker worker() {
    return WORKER.get();
  }

  /** A worker that has Iceberg's sink, in a Connect cluster of its own. */
  public static Worker icebergWorker() {
    return ICEBERG_WORKER.get();
  }

  public static Postgres postgres() {
    return POSTGRES.get();
  }

  public static Mongo mongo() {
    return MONGO.get();
  }

  /**
   * Starts a server on first use. It remembers a failed start, so that later tests fail at once.
   */
  private static final class Lazy<T> {
    private final Supplier<T> start;
    private T server;
    private RuntimeException failure;

    Lazy(Supplier<T> start) {
      this.start = start;
    }

    synchronized T get() {
      if (server == null && failure == null) {
        try {
          server = start.get();
        } catch (RuntimeException e) {
          failure = e;
        }
      }
      if (failure != null) {
        throw failure;
      }
      return server;
    }
  }
}
