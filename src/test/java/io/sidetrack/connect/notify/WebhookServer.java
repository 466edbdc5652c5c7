package io.sidetrack.connect.notify;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.sidetrack.connect.rig.Ports;
import io.sidetrack.connect.rig.Unchecked;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/** A webhook on loopback, which notes each request. It is down until {@link #start}. */
final class WebhookServer implements AutoCloseable {
  static final String SECRET_PATH = "/services/s3cret";

  record Call(long nanos, int status, Headers headers, JsonNode body) {}

  private record Answer(int status, Map<String, String> headers) {}

  private final int port = Ports.free();
  private final List<Call> calls = new CopyOnWriteArrayList<>();
  private volatile Answer answer = new Answer(200, Map.of());
  private HttpServer server;

  WebhookServer start() {
    server = Unchecked.get(() -> HttpServer.create(new InetSocketAddress(Ports.HOST, port), 0));
    server.createContext(SECRET_PATH, this::handle);
    server.start();
    return this;
  }

  String url() {
    return "http://" + Ports.HOST + ":" + port + SECRET_PATH;
  }

  void answer(int status, Map<String, String> headers) {
    answer = new Answer(status, headers);
  }

  List<Call> calls() {
    return calls;
  }

  List<JsonNode> accepted() {
    return calls.stream().filter(call -> call.status() == 200).map(Call::body).toList();
  }

  private void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      Answer now = answer;
      JsonNode body = new ObjectMapper().readTree(exchange.getRequestBody());
      calls.add(new Call(System.nanoTime(), now.status(), exchange.getRequestHeaders(), body));
      now.headers().forEach(exchange.getResponseHeaders()::add);
      exchange.sendResponseHeaders(now.status(), -1);
    }
  }

  @Override
  public void close() {
    if (server != null) {
      server.stop(0);
    }
  }
}
