package io.sidetrack.connect.format.chain;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.FallbackConverter;
import io.sidetrack.connect.format.WithRegistry;
import java.io.EOFException;
import java.net.ConnectException;
import java.util.Arrays;
import java.util.Map;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.storage.StringConverter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FormatChainTest extends WithRegistry {
  @Test
  void eachRecordFindsItsFormat() {
    FallbackConverter converter = converter("formats= Avro, JSON ,string,bytes");
    assertThat(converter.toConnectData(TOPIC, order()).value()).isInstanceOf(Struct.class);
    assertThat(read(converter, "{'a':1}").value()).isEqualTo(Map.of("a", 1L));
    assertThat(read(converter, "12 monkeys").value()).isEqualTo("12 monkeys");
    assertThat(read(converter, "").value()).isEqualTo("");
    assertThat(converter.toConnectData(TOPIC, new byte[] {-1}).value()).isEqualTo(new byte[] {-1});
    assertThat(converter.toConnectData(TOPIC, null)).isEqualTo(SchemaAndValue.NULL);
    assertThat(converter.formatsRead())
        .isEqualTo(Map.of("avro", 1L, "json", 1L, "string", 2L, "bytes", 1L));
  }

  @Test
  void theErrorNamesThePartAndEveryFormat() {
    FallbackConverter keys = new FallbackConverter();
    keys.configure(settings(), true);
    assertThat(refusal(keys, bytes("garbage")))
        .hasMessage(
            "Cannot read the key of a record in topic orders. avro: no schema id in front or in a header; json: does not look like JSON");
    assertThat(refusal(converter(), new byte[0]).code()).isEqualTo("empty");
  }

  @Test
  void damagedAvroIsNotText() {
    assertThat(refusal(converter("formats=avro,string"), Arrays.copyOf(order(), 6)))
        .hasMessageContaining("amount: is cut short");
  }

  @Test
  void writesInTheFirstFormat() {
    assertThat(converter("formats=json,avro").fromConnectData(TOPIC, Schema.INT32_SCHEMA, 1))
        .isEqualTo(bytes("1"));
    assertThat(
            converter("formats=json", "json.envelope=always")
                .fromConnectData(TOPIC, Schema.INT32_SCHEMA, 1))
        .isEqualTo(bytes("{'schema':{'type':'int32','optional':false},'payload':1}"));
  }

  @Test
  void anyConverterJoinsUnderAnAlias() {
    FallbackConverter converter =
        converter(
            "formats=json,latin",
            "formats.latin.type=" + StringConverter.class.getName(),
            "formats.latin.converter.encoding=ISO-8859-1");
    assertThat(converter.toConnectData(TOPIC, new byte[] {(byte) 0xE9}).value()).isEqualTo("é");
  }

  @Test
  void anAliasWhoseRegistryIsDownDoesNotFallThrough() {
    FallbackConverter converter =
        converter("formats=other,bytes", "formats.other.type=" + Failing.class.getName());
    assertThat(outage(converter, bytes("refused")).code()).isEqualTo("unreachable");
    assertThat(outage(converter, bytes("429")).code()).isEqualTo("429");
    assertThat(read(converter, "404").value()).isEqualTo(bytes("404"));
    assertThat(read(converter, "short").value()).isEqualTo(bytes("short"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          formats=string,json                       | put it last
          formats=json,json                         | only once
          formats=                                  | at least one
          formats=jsno                              | formats.jsno.type
          schema.registry.url=                      | Set schema.registry.url
          schema.registry.url=localhost:8081        | must be like https://host:8081
          schema.registry.url=http://u:s3 cret@host | percent-encoded
          schema.registry.url=http://u:12/s3@host   | percent-encoded
          basic.auth.credentials.source=USER_INFO   | Set basic.auth.user.info
          basic.auth.credentials.source=SASL_INHERIT | must be one of
          """)
  void refusesBadSettings(String setting, String complaint) {
    assertThatThrownBy(() -> converter(setting))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining(complaint)
        .hasMessageNotContaining("s3");
  }

  /** Fails as Confluent's converters do, with the real cause wrapped as bad data. */
  public static final class Failing extends StringConverter {
    @Override
    public SchemaAndValue toConnectData(String topic, byte[] value) {
      String text = (String) super.toConnectData(topic, value).value();
      throw new DataException(
          "Failed to deserialize",
          switch (text) {
            case "refused" -> new ConnectException();
            case "short" -> new EOFException();
            default -> new RestClientException(Integer.parseInt(text));
          });
    }
  }

  public static final class RestClientException extends Exception {
    private final int status;

    RestClientException(int status) {
      this.status = status;
    }

    public int getStatus() {
      return status;
    }
  }
}
