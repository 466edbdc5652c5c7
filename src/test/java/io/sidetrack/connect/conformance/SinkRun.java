package io.sidetrack.connect.conformance;

import io.sidetrack.connect.conformance.SinkReport.Result;
import io.sidetrack.connect.conformance.SinkReport.Row;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One sink's way through the checks. They share a pipeline until one fails. The next check then
 * gets a new pipeline, so that it is not failed for the same records.
 */
final class SinkRun {
  private final Suite suite;
  private final SinkDescription sink;
  private final SharedCrash crash;
  private final List<Row> rows = new ArrayList<>();
  private @Nullable Pipeline pipeline;

  SinkRun(Suite suite, SinkDescription sink, SharedCrash crash) {
    this.suite = suite;
    this.sink = sink;
    this.crash = crash;
  }

  SinkReport run() {
    try {
      if (sink.refused() != null) {
        attempt("refusal", this::checkRefusal);
      } else {
        runChecks();
      }
      closePipeline();
    } finally {
      crash.leave();
    }
    return new SinkReport(sink.name(), rows);
  }

  private void runChecks() {
    boolean deliversGoodRecords = true;
    for (Check check : suite.checks()) {
      Optional<String> reasonToSkip =
          deliversGoodRecords
              ? Checks.reasonToSkip(check, sink)
              : Optional.of("It needs a sink that delivers good records.");
      if (reasonToSkip.isPresent()) {
        add(new Row(check.toString(), Result.SKIPPED, Duration.ZERO, reasonToSkip.get()));
      } else if (!attempt(check.toString(), () -> new Checks(pipeline()).run(check, crash))) {
        deliversGoodRecords = check != Check.GOOD_RECORDS;
      }
    }
  }

  /** Passes if wrap, the worker or the task refuses the sink for the expected reason. */
  private String checkRefusal() {
    try {
      Pipeline started = pipeline();
      started.records.addGood(20).send();
      started.await("a refusal", started::hasCommittedRecords);
    } catch (Refusal e) {
      if (!e.getMessage().contains(sink.refused())) {
        throw e;
      }
      if (!pipeline.hasCommittedRecords()) {
        return e.getMessage();
      }
    }
    throw new CheckFailure("The sink was not refused before records were committed.");
  }

  private Pipeline pipeline() {
    if (pipeline == null) {
      pipeline = new Pipeline(sink, suite.worker(), suite.timeout());
      pipeline.start();
    }
    return pipeline;
  }

  private boolean attempt(String check, Supplier<String> steps) {
    Instant began = Instant.now();
    Result result = Result.PASS;
    String detail;
    try {
      detail = steps.get();
    } catch (RuntimeException e) {
      result = Result.FAIL;
      detail = describe(e);
    }
    add(new Row(check, result, Duration.between(began, Instant.now()), detail));
    if (result == Result.FAIL) {
      closePipeline();
    }
    return result == Result.PASS;
  }

  private void closePipeline() {
    try {
      if (pipeline != null) {
        pipeline.close();
      }
    } catch (RuntimeException e) {
      suite
          .progress()
          .printf("%s: could not clean up %s: %s%n", sink.name(), pipeline.topic, describe(e));
    } finally {
      pipeline = null;
    }
  }

  private static String describe(RuntimeException e) {
    return e instanceof CheckFailure ? e.getMessage() : "The check could not run: " + e;
  }

  private void add(Row row) {
    rows.add(row);
    suite.progress().printf("%s: %s: %s%n", sink.name(), row.check(), row.result());
  }
}
