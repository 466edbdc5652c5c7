package io.sidetrack.connect.rig;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoDatabase;
import java.util.List;

/** A MongoDB server with a data folder of its own. */
public final class Mongo implements AutoCloseable {
  private final int port = Ports.free();
  private final ChildProcess process;
  private final MongoClient client;

  private Mongo() {
    process =
        new ChildProcess(
            "mongod",
            List.of(
                Programs.require("mongod").toString(),
                "--dbpath=" + Folders.scratch("mongodb"),
                "--bind_ip=" + Ports.HOST,
                "--port=" + port,
                "--nounixsocket",
                "--quiet",
                "--wiredTigerCacheSizeGB=0.25",
                "--setParameter=diagnosticDataCollectionEnabled=false"));
    start();
    client = MongoClients.create(uri());
  }

  /**
   * Starts a server, or skips the running test if {@code mongod} is missing. See {@link
   * Programs#require}.
   */
  public static Mongo launch() {
    return new Mongo();
  }

  /** Starts the server again, on the same port and data. */
  public void start() {
    process.start(() -> Ports.accepts(port));
  }

  public void stop() {
    process.stop();
  }

  public String uri() {
    return "mongodb://" + Ports.HOST + ":" + port;
  }

  public MongoDatabase database(String name) {
    return client.getDatabase(name);
  }

  public ChildProcess process() {
    return process;
  }

  @Override
  public void close() {
    client.close();
    process.close();
  }
}
