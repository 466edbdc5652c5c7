package io.sidetrack.connect.rig;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.HashSet;
import java.util.Set;

/**
 * Passes connections from a port on loopback to a server. Cutting the relay is an outage for its
 * clients alone, and leaves the server running.
 */
public final class TcpRelay implements AutoCloseable {
  private static final int CONNECT_TIMEOUT_MS = 10_000;

  private final InetSocketAddress server;
  private final int port = Ports.free();
  private final Set<Closeable> sockets = new HashSet<>();
  private volatile boolean used;

  public TcpRelay(InetSocketAddress server) {
    this.server = server;
    restore();
  }

  /** The {@code host:port} that clients connect to. */
  public String address() {
    return Ports.HOST + ":" + port;
  }

  /** Whether any client has ever connected. */
  public boolean wasUsed() {
    return used;
  }

  /** Closes every connection, and refuses new ones. */
  public synchronized void cut() {
    sockets.forEach(socket -> Unchecked.run(socket::close));
    sockets.clear();
  }

  /** Accepts connections again, on the same port. */
  public synchronized void restore() {
    if (!sockets.isEmpty()) {
      return;
    }
    Unchecked.run(
        () -> {
          ServerSocket listener = new ServerSocket();
          listener.setReuseAddress(true);
          listener.bind(new InetSocketAddress(Ports.HOST, port));
          sockets.add(listener);
          inBackground(() -> acceptAll(listener), listener);
        });
  }

  private void acceptAll(ServerSocket listener) throws IOException {
    while (true) {
      Socket client = listener.accept();
      Socket upstream = new Socket();
      used = true;
      synchronized (this) {
        if (listener.isClosed()) {
          client.close();
          upstream.close();
          return;
        }
        sockets.add(client);
        sockets.add(upstream);
      }
      inBackground(() -> relay(client, upstream), client, upstream);
    }
  }

  private void relay(Socket client, Socket upstream) throws IOException {
    upstream.connect(server, CONNECT_TIMEOUT_MS);
    inBackground(() -> copy(upstream, client), client, upstream);
    copy(client, upstream);
  }

  private static void copy(Socket from, Socket to) throws IOException {
    to.setTcpNoDelay(true);
    from.getInputStream().transferTo(to.getOutputStream());
  }

  /** Work on sockets, which ends when one of them is closed. */
  private interface SocketWork {
    void run() throws IOException;
  }

  private void inBackground(SocketWork work, Closeable... closedAfterwards) {
    Thread thread =
        new Thread(
            () -> {
              try {
                work.run();
              } catch (IOException closed) {
                // Closing the sockets passes the failure on to the other side.
              } finally {
                closeAll(closedAfterwards);
              }
            },
            "relay-" + port);
    thread.setDaemon(true);
    thread.start();
  }

  private synchronized void closeAll(Closeable... ended) {
    for (Closeable socket : ended) {
      sockets.remove(socket);
      Unchecked.run(socket::close);
    }
  }

  @Override
  public void close() {
    cut();
  }
}
