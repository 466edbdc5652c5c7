package io.sidetrack.connect.rig;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/** A MariaDB server with a data folder of its own, and one database that one user owns. */
public final class MariaDb implements AutoCloseable {
  /** The name of both the database and its user. */
  public static final String NAME = "shop";

  private final int port = Ports.free();
  private final String password = UUID.randomUUID().toString();
  private final ChildProcess process;

  private MariaDb() throws Exception {
    Path server = Programs.require("mariadbd");
    Path home = Folders.scratch("mariadb");
    Programs.run(command(Programs.require("mariadb-install-db"), home, "--skip-test-db")).orThrow();
    Path setup =
        Files.writeString(
            home.resolve("setup.sql"),
            """
            CREATE DATABASE IF NOT EXISTS %1$s;
            GRANT ALL ON %1$s.* TO %1$s@'%2$s' IDENTIFIED BY '%3$s';
            """
                .formatted(NAME, Ports.HOST, password));
    process =
        new ChildProcess(
            "mariadb",
            command(
                server,
                home,
                // Root must name itself. The installer must not get this option, or it would
                // change the owner of a folder among the system's plugins.
                "--user=" + System.getProperty("user.name"),
                "--bind-address=" + Ports.HOST,
                "--port=" + port,
                "--socket=" + home.resolve("socket"),
                // With a concurrency of 8, a task has up to 16 pools of 32 connections.
                "--max-connections=600",
                "--init-file=" + setup,
                "--innodb-flush-log-at-trx-commit=0"));
    process.start(() -> process.log().contains("ready for connections"));
  }

  /**
   * Starts a server, or skips the running test if MariaDB is missing. See {@link Programs#require}.
   */
  public static MariaDb launch() {
    return Unchecked.get(MariaDb::new);
  }

  /** Leaves out the machine's option files, which describe the system's own server. */
  private static List<String> command(Path program, Path home, String... arguments) {
    List<String> command =
        new ArrayList<>(
            List.of(
                program.toString(),
                "--no-defaults",
                "--datadir=" + home.resolve("data"),
                "--skip-name-resolve",
                "--innodb-log-file-size=8M"));
    command.addAll(List.of(arguments));
    return command;
  }

  public int port() {
    return port;
  }

  public String password() {
    return password;
  }

  @Override
  public void close() {
    process.close();
  }
}
