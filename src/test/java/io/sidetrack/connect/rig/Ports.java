package io.sidetrack.connect.rig;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;

/** Ports on loopback. */
public final class Ports {
  public static final String HOST = "127.0.0.1";

  private static final Set<Integer> TRIED = ConcurrentHashMap.newKeySet();

  private Ports() {}

  /**
   * A free port below the ephemeral range, so that no client socket takes it while its server is
   * starting or down.
   */
  public static int free() {
    while (true) {
      int port = ThreadLocalRandom.current().nextInt(12_000, 32_000);
      if (TRIED.add(port) && canBind(port)) {
        return port;
      }
    }
  }

  /**
   * Returns true if the port accepts a connection, and otherwise throws. Use it as the readiness
   * check of {@link ChildProcess#start}.
   */
  public static boolean accepts(int port) throws IOException {
    try (Socket socket = new Socket(HOST, port)) {
      return socket.isConnected();
    }
  }

  private static boolean canBind(int port) {
    try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getByName(HOST))) {
      return socket.isBound();
    } catch (IOException taken) {
      return false;
    }
  }
}
