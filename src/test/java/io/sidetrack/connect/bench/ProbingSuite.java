package io.sidetrack.connect.bench;

import io.sidetrack.connect.rig.Order;
import java.util.List;
import java.util.function.LongFunction;

/** How long good orders wait behind bad ones, on Debezium's JDBC sink with default settings. */
final class ProbingSuite implements Suite {
  private static final LongFunction<String> GOOD = id -> Order.good(id).json();
  private static final LongFunction<String> STRAY = id -> Order.good(id).jsonWithCoupon("SPRING");
  private static final LongFunction<String> NEGATIVE = id -> Order.bad(id).json();
  private static final LongFunction<String> REFUSED = id -> new Order(id, "refused", 1).json();

  /**
   * Good orders, then bad ones, then good ones again.
   *
   * @param sqlState the error with which a trigger answers the customer {@code refused}
   */
  private record Input(
      String name,
      int before,
      int bad,
      int after,
      LongFunction<String> badJson,
      String sqlState,
      int goalSeconds) {}

  private static final List<Input> INPUTS =
      List.of(
          new Input("one of 11 has a field that the table lacks", 5, 1, 5, STRAY, "", 15),
          new Input("a trigger refuses one of 300 with 42501", 100, 1, 199, REFUSED, "42501", 15),
          new Input("the same with 57014, which may be load", 100, 1, 199, REFUSED, "57014", 15),
          new Input(
              "200 with the extra field, between 100 and 100 good", 100, 200, 100, STRAY, "", 15),
          new Input(
              "5,000 with an unknown error, then 10 good", 0, 5_000, 10, REFUSED, "P0001", 120),
          new Input("5,000 that break a CHECK, then 100 good", 0, 5_000, 100, NEGATIVE, "", 60));

  @Override
  public void run(BenchEnvironment environment) {
    MarkdownTable table =
        new MarkdownTable(
            "Good orders behind bad ones, on Debezium JDBC with default settings",
            "orders",
            "until every good one has landed, s",
            "goal");
    seconds(environment, INPUTS.get(1));
    for (Input input : INPUTS) {
      Measurements seconds = new Measurements();
      for (int round = 0; round < environment.rounds(3); round++) {
        seconds.add(seconds(environment, input));
      }
      table.row(input.name(), seconds.format("%.1f"), "under " + input.goalSeconds());
    }
    environment.print(table);
  }

  private static double seconds(BenchEnvironment environment, Input input) {
    int records = input.before() + input.bad() + input.after();
    try (PostgresTarget target = PostgresTarget.debezium(environment);
        SourceBacklog backlog = SourceBacklog.empty(environment, 1);
        BenchRun run = BenchRun.wrapped(environment, target, backlog)) {
      target.refuseCustomer("refused", input.sqlState());
      environment
          .kafka()
          .send(
              Order.range(
                  backlog.topic(),
                  1,
                  records,
                  id ->
                      (id > input.before() && id <= input.before() + input.bad()
                              ? input.badJson()
                              : GOOD)
                          .apply(id)));
      run.deploy();
      long start = run.await(run::hasStarted);
      return (run.await(() -> target.hasAtLeast(records - input.bad())) - start) / 1e9;
    }
  }
}
