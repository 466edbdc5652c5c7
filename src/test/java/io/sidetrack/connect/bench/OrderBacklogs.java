package io.sidetrack.connect.bench;

import java.util.HashMap;
import java.util.Map;

/** A suite's topics of orders. Each is filled when a run first asks for it, and is then shared. */
final class OrderBacklogs implements AutoCloseable {
  private record Content(int records, int bad) {}

  private final BenchEnvironment environment;
  private final Map<Content, SourceBacklog> filled = new HashMap<>();

  OrderBacklogs(BenchEnvironment environment) {
    this.environment = environment;
  }

  SourceBacklog clean(int usualRecords) {
    return of(new Content(environment.scaledSize(usualRecords), 0));
  }

  /** However small {@code --scale} makes the topic, at least one order is bad. */
  SourceBacklog withOneBadIn(int oneBadIn, int usualRecords) {
    int records = environment.scaledSize(usualRecords);
    return of(new Content(records, Math.max(1, records / oneBadIn)));
  }

  private SourceBacklog of(Content content) {
    return filled.computeIfAbsent(
        content, absent -> SourceBacklog.orders(environment, absent.records(), absent.bad()));
  }

  @Override
  public void close() {
    filled.values().forEach(SourceBacklog::close);
  }
}
