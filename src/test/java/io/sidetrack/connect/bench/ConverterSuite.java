package io.sidetrack.connect.bench;

import static io.sidetrack.connect.bench.ConverterBenchmark.Reading.APART;
import static io.sidetrack.connect.bench.ConverterBenchmark.Reading.AVRO;
import static io.sidetrack.connect.bench.ConverterBenchmark.Reading.ENVELOPE;
import static io.sidetrack.connect.bench.ConverterBenchmark.Reading.KAFKA_ENVELOPE;
import static io.sidetrack.connect.bench.ConverterBenchmark.Reading.KAFKA_PLAIN;
import static io.sidetrack.connect.bench.ConverterBenchmark.Reading.MIXED;
import static io.sidetrack.connect.bench.ConverterBenchmark.Reading.PLAIN;
import static io.sidetrack.connect.bench.ConverterBenchmark.Reading.SHAPED;

import io.sidetrack.connect.bench.ConverterBenchmark.Reading;
import java.util.EnumMap;
import java.util.Map;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** FallbackConverter in JMH: against Kafka's JsonConverter, and mixed against each format alone. */
final class ConverterSuite implements Suite {
  private final Map<Reading, Measurements> nanos = new EnumMap<>(Reading.class);

  @Override
  public void run(BenchEnvironment environment) throws RunnerException {
    Options options =
        new OptionsBuilder()
            .include(ConverterBenchmark.class.getName())
            .forks(1)
            .jvmArgs(BenchEnvironment.JVM)
            .warmupIterations(2)
            .warmupTime(TimeValue.milliseconds(environment.scaledSize(1000)))
            .measurementIterations(5)
            .measurementTime(TimeValue.milliseconds(environment.scaledSize(200)))
            .shouldFailOnError(true)
            .verbosity(VerboseMode.SILENT)
            .build();
    for (int round = 1; round <= environment.rounds(3); round++) {
      for (RunResult result : new Runner(options).run()) {
        Reading reading = Reading.valueOf(result.getParams().getParam("reading"));
        double median = result.getPrimaryResult().getStatistics().getPercentile(50);
        nanos.computeIfAbsent(reading, first -> new Measurements()).add(median);
        environment.progress("JMH, round %d, %s: %.0f ns".formatted(round, reading, median));
      }
    }
    environment.print(
        new MarkdownTable(
                "The converter, in JMH",
                "records",
                "ns each",
                "compared with",
                "ns each",
                "ratio",
                "goal")
            .row(against("plain JSON", PLAIN, "JsonConverter", KAFKA_PLAIN, "1 or less"))
            .row(
                against(
                    "JSON in an envelope", ENVELOPE, "JsonConverter", KAFKA_ENVELOPE, "1 or less"))
            .row("plain JSON, shaped to a subject", spread(SHAPED), "", "", "", "")
            .row("Avro", spread(AVRO), "", "", "", "")
            .row(
                against(
                    "those two in turn",
                    MIXED,
                    "a converter for each format",
                    APART,
                    "1.05 or less")));
  }

  private Object[] against(String label, Reading ours, String rival, Reading theirs, String goal) {
    double ratio = nanos.get(ours).median() / nanos.get(theirs).median();
    return new Object[] {label, spread(ours), rival, spread(theirs), "%.2f".formatted(ratio), goal};
  }

  private String spread(Reading reading) {
    return nanos.get(reading).format("%,.0f");
  }
}
