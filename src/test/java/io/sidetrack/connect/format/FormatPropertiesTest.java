package io.sidetrack.connect.format;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.FallbackConverter;
import io.sidetrack.connect.format.chain.RecordCodec;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Random;
import org.apache.avro.Schema;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.connect.data.ConnectSchema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.junit.jupiter.api.Test;

/** Seeded: a failure names its seed, and {@code -Dseed=N} starts from another. */
class FormatPropertiesTest extends WithRegistry {
  private static final long FIRST_SEED = Long.getLong("seed", 0);
  private static final int SCHEMAS = Integer.getInteger("schemas", 150);

  private final FallbackConverter converter = converter("json.schema.subject=${topic}-value");
  private final RecordCodec codec = RecordCodec.of(settings("formats=avro"), false);

  private record Sample(String topic, byte[] avro, byte[] json) {}

  private interface Property {
    void check(Sample sample, Random random);
  }

  private void forAll(Property property) {
    for (long seed = FIRST_SEED; seed < FIRST_SEED + SCHEMAS; seed++) {
      Random random = new Random(new Random(seed).nextLong());
      RandomAvro source = new RandomAvro(random);
      Schema schema = source.record(4);
      int id = registry.register("t" + seed + "-value", schema.toString());
      for (int i = 0; i < 10; i++) {
        RandomAvro.Twins twins = source.value(schema);
        byte[] avro = AvroBytes.frame(id, AvroBytes.datum(schema, twins.avro()));
        try {
          property.check(
              new Sample(
                  "t" + seed, avro, twins.json().toString().getBytes(StandardCharsets.UTF_8)),
              random);
        } catch (RuntimeException | AssertionError e) {
          throw new AssertionError(
              "seed " + seed + ": " + e + "\n" + twins.json() + "\n" + schema, e);
        }
      }
    }
  }

  @Test
  void anAvroValueAndItsJsonTwinGiveTheSameData() {
    forAll(
        (sample, random) -> {
          SchemaAndValue fromAvro = converter.toConnectData(sample.topic, sample.avro);
          SchemaAndValue fromJson = converter.toConnectData(sample.topic, sample.json);
          assertThat(fromJson).isEqualTo(fromAvro);
        });
  }

  @Test
  void whatIsShownEncodesBackToTheSameBytes() {
    forAll(
        (sample, random) -> {
          DecodedData decoded = codec.decode(sample.topic, new RecordHeaders(), sample.avro);
          SchemaAndValue edited = codec.fromJson(decoded, RecordCodec.toJson(decoded.data()));
          assertThat(codec.encode(sample.topic, new RecordHeaders(), decoded, edited))
              .isEqualTo(sample.avro);
        });
  }

  @Test
  void damagedBytesGiveAValueOrAClearError() {
    FallbackConverter schemaless = converter("formats=json");
    byte[] envelope =
        bytes(
            "{'schema':{'type':'struct','fields':[{'field':'a','type':'bytes','name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'2'}},"
                + "{'field':'b','type':'map','keys':{'type':'int8'},'values':{'type':'string','default':'x'}}]},'payload':{'a':'AQ==','b':[[1,null]]}}");
    forAll(
        (sample, random) -> {
          for (int i = 0; i < 5; i++) {
            assertValueOrClearError(converter, sample.topic, damage(sample.avro, 5, random));
            assertValueOrClearError(converter, sample.topic, damage(sample.json, 1, random));
            assertValueOrClearError(schemaless, sample.topic, damage(sample.json, 0, random));
            assertValueOrClearError(schemaless, sample.topic, damage(envelope, 0, random));
          }
          byte[] noise = new byte[random.nextInt(24)];
          random.nextBytes(noise);
          assertValueOrClearError(converter, sample.topic, noise);
        });
  }

  private static void assertValueOrClearError(
      FallbackConverter converter, String topic, byte[] bytes) {
    try {
      SchemaAndValue data = converter.toConnectData(topic, bytes);
      if (data.schema() != null) {
        ConnectSchema.validateValue(data.schema(), data.value());
      }
    } catch (UndecodableException e) {
      assertThat(e.getMessage())
          .as(() -> HexFormat.of().formatHex(bytes))
          .startsWith("Cannot read the ")
          .contains("json: ")
          .doesNotContain(": null");
    }
  }

  /** Overwrites, cuts or extends, leaving the first {@code keep} bytes. */
  private static byte[] damage(byte[] valid, int keep, Random random) {
    int length =
        random.nextInt(4) > 0 ? valid.length : keep + random.nextInt(valid.length - keep + 4);
    byte[] damaged = Arrays.copyOf(valid, length);
    for (int i = random.nextInt(3); i >= 0 && length > keep; i--) {
      damaged[keep + random.nextInt(length - keep)] =
          random.nextBoolean() ? (byte) random.nextInt() : valid[random.nextInt(valid.length)];
    }
    return damaged;
  }
}
