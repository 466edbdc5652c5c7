package io.sidetrack.connect.release;

import io.javalin.Javalin;
import io.sidetrack.connect.console.ConsoleConfig;
import io.sidetrack.connect.console.WebConsole;
import java.lang.reflect.Field;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The method and path of every route that a running console serves. */
final class ConsoleRoutes {
  private ConsoleRoutes() {}

  static List<String> describe() throws ReflectiveOperationException {
    ConsoleConfig consoleConfig = new ConsoleConfig("127.0.0.1", 0, List.of(), "token", false);
    // The console needs no cluster until it gets a request, and none is sent.
    try (WebConsole console = new WebConsole(null, "", Map.of(), Optional.empty(), consoleConfig)) {
      Javalin server = (Javalin) serverOf(serverOf(console));
      return server.unsafe.internalRouter.allHttpHandlers().stream()
          .map(handler -> handler.endpoint)
          .filter(endpoint -> endpoint.method.isHttpMethod())
          // A client never sees the name of a path parameter, so that may change.
          .map(endpoint -> endpoint.method + " " + endpoint.path.replaceAll("\\{\\w+}", "{}"))
          .toList();
    }
  }

  private static Object serverOf(Object owner) throws ReflectiveOperationException {
    Field server = owner.getClass().getDeclaredField("server");
    server.setAccessible(true);
    return server.get(owner);
  }
}
