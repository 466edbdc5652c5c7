package io.sidetrack.connect.cli.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.sidetrack.connect.rig.ConnectApi;
import io.sidetrack.connect.rig.Ports;
import io.sidetrack.connect.rig.Unchecked;
import io.sidetrack.connect.triage.codec.JsonTrees;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Passes requests on to a worker, and lets a test act at an exact step of a change. */
final class RestRelay implements AutoCloseable {
  private final ConnectApi worker;
  private final HttpServer server;
  private final Map<String, Runnable> actions = new ConcurrentHashMap<>();

  RestRelay(String workerUrl) {
    worker = new ConnectApi(workerUrl);
    server = Unchecked.get(() -> HttpServer.create(new InetSocketAddress(Ports.HOST, 0), 0));
    server.createContext("/", this::relay);
    server.start();
  }

  String url() {
    return "http://" + Ports.HOST + ":" + server.getAddress().getPort();
  }

  /**
   * Runs the action each time that the worker has carried out a change whose path ends in this
   * step, and before the caller has the answer.
   */
  void after(String step, Runnable action) {
    actions.put(step, action);
  }

  private void relay(HttpExchange exchange) throws IOException {
    try (exchange) {
      String method = exchange.getRequestMethod();
      String path = exchange.getRequestURI().toString();
      String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
      ConnectApi.Reply reply =
          worker.send(method, path, body.isEmpty() ? null : JsonTrees.read(body));
      if (!method.equals("GET") && reply.status() < 300) {
        Runnable action = actions.get(path.substring(path.lastIndexOf('/')));
        if (action != null) {
          action.run();
        }
      }
      byte[] answer = reply.body().getBytes(UTF_8);
      exchange.sendResponseHeaders(reply.status(), answer.length == 0 ? -1 : answer.length);
      exchange.getResponseBody().write(answer);
    }
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
