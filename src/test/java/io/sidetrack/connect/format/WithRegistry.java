package io.sidetrack.connect.format;

import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.sidetrack.connect.FallbackConverter;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.junit.jupiter.api.AfterEach;

/** A registry for each test, and shorthands. JSON in these tests has ' in place of ". */
public abstract class WithRegistry {
  public static final String TOPIC = "orders";
  public static final String ORDER =
      json(
          """
          {'type':'record','name':'Order','fields':[
            {'name':'id','type':'int'},
            {'name':'amount','type':{'type':'bytes','logicalType':'decimal','precision':22,'scale':2}},
            {'name':'carrier','type':['string','null'],'default':'post'},
            {'name':'currency','type':'string','default':'EUR'}]}""");

  public final RegistryDouble registry = RegistryDouble.launch();

  @AfterEach
  void stopRegistry() {
    registry.close();
  }

  /** Settings for this registry, changed by {@code key=value} pairs. */
  public Map<String, String> settings(String... pairs) {
    Map<String, String> settings =
        new HashMap<>(Map.of("schema.registry.url", registry.url(), "retries.wait.ms", "0"));
    for (String pair : pairs) {
      settings.put(pair.split("=", 2)[0], pair.split("=", 2)[1]);
    }
    return settings;
  }

  public FallbackConverter converter(String... pairs) {
    FallbackConverter converter = new FallbackConverter();
    converter.configure(settings(pairs), false);
    return converter;
  }

  /** Order 7 for 12.50, whose schema is registered under the topic's subject. */
  public byte[] order() {
    ByteBuffer amount = ByteBuffer.wrap(BigInteger.valueOf(1250).toByteArray());
    return AvroBytes.record(
        registry.register("orders-value", ORDER), ORDER, 7, amount, "post", "EUR");
  }

  public static String json(String text) {
    return text.replace('\'', '"');
  }

  public static byte[] bytes(String text) {
    return json(text).getBytes(StandardCharsets.UTF_8);
  }

  public static SchemaAndValue read(FallbackConverter converter, String text) {
    return converter.toConnectData(TOPIC, bytes(text));
  }

  public static UndecodableException refusal(FallbackConverter converter, byte[] bytes) {
    return catchThrowableOfType(
        UndecodableException.class, () -> converter.toConnectData(TOPIC, bytes));
  }

  public static RegistryUnavailableException outage(FallbackConverter converter, byte[] bytes) {
    return catchThrowableOfType(
        RegistryUnavailableException.class, () -> converter.toConnectData(TOPIC, bytes));
  }
}
