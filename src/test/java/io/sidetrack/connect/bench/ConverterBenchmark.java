package io.sidetrack.connect.bench;

import io.sidetrack.connect.FallbackConverter;
import io.sidetrack.connect.format.AvroBytes;
import io.sidetrack.connect.format.RegistryDouble;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.Order;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.storage.Converter;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.Blackhole;

/** The time that a converter takes to read one order. {@link ConverterSuite} runs it. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
public class ConverterBenchmark {
  private static final int RECORDS = 1000;
  private static final String TOPIC = "orders";
  private static final String SCHEMA =
      """
      {"type":"record","name":"Order","fields":[{"name":"id","type":"long"},
      {"name":"customer","type":"string"},{"name":"amount","type":"long"},
      {"name":"note","type":"string"}]}""";

  /** A converter, and the format of the records that it reads. */
  public enum Reading {
    KAFKA_PLAIN,
    PLAIN,
    KAFKA_ENVELOPE,
    ENVELOPE,
    SHAPED,
    AVRO,
    /** The mixed records, each handed to a converter that reads only its format. */
    APART,
    MIXED
  }

  @Param public Reading reading;

  private final Headers headers = new RecordHeaders();
  private Converter forJson;
  private Converter forAvro;
  private byte[][] records;

  @Setup
  public void prepare() {
    try (RegistryDouble registry = RegistryDouble.launch()) {
      int id = registry.register(TOPIC + "-value", SCHEMA);
      Function<Order, byte[]> avro =
          order ->
              AvroBytes.record(
                  id, SCHEMA, order.id(), order.customer(), order.amount(), note(order));
      List<Order> orders = Order.series(RECORDS, 0);
      records = orders.stream().map(order -> write(order, avro)).toArray(byte[][]::new);
      forJson = converter(registry.url());
      forAvro = reading == Reading.APART ? shaping("avro", registry.url()) : forJson;
      // Fills the caches, after which the registry is not needed.
      convert(records[0]);
      convert(records[1]);
    }
  }

  private static String note(Order order) {
    return order.plainJson().replaceFirst(".*\"note\":\"(x*)\"}", "$1");
  }

  private byte[] write(Order order, Function<Order, byte[]> avro) {
    return switch (reading) {
      case KAFKA_PLAIN, PLAIN, SHAPED -> KafkaTestClient.bytes(order.plainJson());
      case KAFKA_ENVELOPE, ENVELOPE -> KafkaTestClient.bytes(order.json());
      case AVRO -> avro.apply(order);
      case APART, MIXED ->
          order.id() % 2 == 0 ? avro.apply(order) : KafkaTestClient.bytes(order.plainJson());
    };
  }

  private Converter converter(String registry) {
    return switch (reading) {
      case KAFKA_PLAIN -> configured(new JsonConverter(), Map.of("schemas.enable", "false"));
      case KAFKA_ENVELOPE -> configured(new JsonConverter(), Map.of());
      case PLAIN, ENVELOPE -> configured(new FallbackConverter(), Map.of("formats", "json"));
      case SHAPED, APART -> shaping("json", registry);
      case AVRO -> shaping("avro", registry);
      case MIXED -> shaping("avro,json", registry);
    };
  }

  private static Converter shaping(String formats, String registry) {
    return configured(
        new FallbackConverter(),
        Map.of(
            "formats", formats,
            "schema.registry.url", registry,
            "json.schema.subject", "${topic}-value"));
  }

  private static Converter configured(Converter converter, Map<String, String> settings) {
    converter.configure(settings, false);
    return converter;
  }

  @Benchmark
  @OperationsPerInvocation(RECORDS)
  public void read(Blackhole sink) {
    for (byte[] record : records) {
      sink.consume(convert(record));
    }
  }

  private Object convert(byte[] record) {
    return (record[0] == 0 ? forAvro : forJson).toConnectData(TOPIC, headers, record);
  }
}
