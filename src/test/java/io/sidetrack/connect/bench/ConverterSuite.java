package io.sidetrack.connect.bench;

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
  private final Map<Reading, Samples> nanos = new EnumMap<>(Reading.class);

  @Override
  public void run(Lab lab) throws RunnerException {
    Options options =
        new OptionsBuilder()
            .include(ConverterBenchmark.class.getName())
            .forks(1)
            .warmupIterations(2)
            .warmupTime(TimeValue.milliseconds(lab.size(1000)))
            .measurementIterations(5)
            .measurementTime(TimeValue.milliseconds(lab.size(200)))
            .shouldFailOnError(true)
            .verbosity(VerboseMode.SILENT)
            .build();
    for (int round = 1; round <= lab.rounds(3); round++) {
      for (RunResult result : new Runner(options).run()) {
        Reading reading = Reading.valueOf(result.getParams().getParam("reading"));
        double median = result.getPrimaryResult().getStatistics().getPercentile(50);
        nanos.computeIfAbsent(reading, first -> new Samples()).add(median);
        lab.progress("JMH, round %d, %s: %.0f ns".formatted(round, reading, median));
      }
    }
    double alone = (median(AVRO) + median(SHAPED)) / 2;
    lab.print(
        new Table("The converter, in JMH", "reading", "ns/record", "against", "time ratio", "goal")
            .row("plain JSON, by JsonConverter", spread(KAFKA_PLAIN), "", "", "")
            .row(
                "plain JSON",
                spread(PLAIN),
                "JsonConverter",
                ratio(PLAIN, median(KAFKA_PLAIN)),
                "1 or less")
            .row("JSON in an envelope, by JsonConverter", spread(KAFKA_ENVELOPE), "", "", "")
            .row(
                "JSON in an envelope",
                spread(ENVELOPE),
                "JsonConverter",
                ratio(ENVELOPE, median(KAFKA_ENVELOPE)),
                "1 or less")
            .row("plain JSON, shaped to a subject", spread(SHAPED), "", "", "")
            .row("Avro", spread(AVRO), "", "", "")
            .row(
                "Avro and shaped JSON in turn",
                spread(MIXED),
                "the mean of the two alone",
                ratio(MIXED, alone),
                "1.05 or less"));
  }

  private double median(Reading reading) {
    return nanos.get(reading).median();
  }

  private String spread(Reading reading) {
    return nanos.get(reading).format("%,.0f");
  }

  private String ratio(Reading reading, double baseline) {
    return "%.2f".formatted(median(reading) / baseline);
  }
}
