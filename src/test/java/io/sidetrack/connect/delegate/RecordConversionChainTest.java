package io.sidetrack.connect.delegate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.FallbackConverter;
import io.sidetrack.connect.delivery.port.RecordConversion;
import io.sidetrack.connect.expression.Expression;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.transforms.Validate;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.Verdict;
import io.sidetrack.connect.verdict.classifier.UserRule;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.connect.header.Header;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.transforms.Cast;
import org.apache.kafka.connect.transforms.Filter;
import org.apache.kafka.connect.transforms.RegexRouter;
import org.apache.kafka.connect.transforms.Transformation;
import org.apache.kafka.connect.transforms.predicates.RecordIsTombstone;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RecordConversionChainTest extends WithSink {
  /** Builds its result with a constructor, and so loses the original position. */
  public static final class Rebuild implements Transformation<SinkRecord> {
    @Override
    public SinkRecord apply(SinkRecord record) {
      return new SinkRecord("table", 9, null, null, null, record.value(), 99);
    }

    @Override
    public ConfigDef config() {
      return new ConfigDef();
    }

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public void close() {}
  }

  /** Overflows the stack on one record, as a transform does that walks a deeply nested value. */
  public static final class Walk extends Filter<SinkRecord> {
    @Override
    public SinkRecord apply(SinkRecord record) {
      return "deep".equals(record.value()) ? apply(record) : record;
    }
  }

  private void transform(String alias, Class<?> type) {
    config.merge("delegate.transforms", alias, (before, next) -> before + " , " + next);
    config.put("delegate.transforms." + alias + ".type", type.getName());
  }

  private void filterTombstones() {
    transform("drop", Filter.class);
    config.put("delegate.transforms.drop.predicate", "gone");
    config.put("delegate.predicates", "gone");
    config.put("delegate.predicates.gone.type", RecordIsTombstone.class.getName());
  }

  private ClassifiedError errorOf(RawRecord raw) {
    return ((RecordConversion.Refused<SinkRecord>) sink().convertAndTransform(raw))
        .classifiedError();
  }

  private Failure refusal(RawRecord raw) {
    return errorOf(raw).failure();
  }

  @Test
  void aRecordKeepsItsCoordinatesTimestampAndHeaders() {
    SinkRecord record =
        ready(
            raw(
                "a",
                new RecordHeader("n", "1".getBytes(UTF_8)),
                new RecordHeader("n", (byte[]) null)));

    assertThat(record)
        .extracting(
            SinkRecord::topic, SinkRecord::kafkaOffset, SinkRecord::timestamp, SinkRecord::value)
        .containsExactly("orders", 0L, 1234L, "a");
    assertThat(record.headers()).extracting(Header::value).containsExactly((byte) 1, null);
  }

  @Test
  void transformsRunInOrderUnderTheirPredicates() {
    filterTombstones();
    transform("route", RegexRouter.class);
    config.put("delegate.transforms.route.regex", "(.*)");
    config.put("delegate.transforms.route.replacement", "shop_$1");

    assertThat(sink().convertAndTransform(raw(null))).isInstanceOf(RecordConversion.Filtered.class);
    assertThat(ready(raw("a")))
        .extracting(SinkRecord::topic, SinkRecord::originalTopic)
        .containsExactly("shop_orders", "orders");
  }

  @Test
  void aPredicateCanBeNegated() {
    filterTombstones();
    config.put("delegate.transforms.drop.negate", " TRUE ");

    assertThat(sink().convertAndTransform(raw("a"))).isInstanceOf(RecordConversion.Filtered.class);
    assertThat(ready(raw(null)).value()).isNull();
  }

  @Test
  void aTransformCannotLoseTheOrigin() {
    transform("rebuild", Rebuild.class);

    assertThat(ready(raw("a")))
        .extracting(
            SinkRecord::topic,
            SinkRecord::originalTopic,
            SinkRecord::originalKafkaPartition,
            SinkRecord::originalKafkaOffset)
        .containsExactly("table", "orders", 0, 0L);
  }

  @Test
  void aFailureNamesItsStageAndComponent() {
    config.put("delegate.value.converter", ConnectorConfigs.JSON_CONVERTER);
    config.put("delegate.value.converter.schemas.enable", "false");
    transform("cast", Cast.Value.class);
    config.put("delegate.transforms.cast.spec", "int32");

    assertThat(refusal(raw("{")))
        .extracting(Failure::stage, Failure::component, Failure::code)
        .containsExactly("VALUE_CONVERTER", ConnectorConfigs.JSON_CONVERTER, "undecodable");
    assertThat(refusal(raw("\"a\"")))
        .extracting(Failure::stage, Failure::component, Failure::code)
        .containsExactly("TRANSFORMATION", Cast.Value.class.getName(), "unfit");
  }

  @Test
  void aStackOverflowInATransformFailsOnlyItsRecord() {
    transform("walk", Walk.class);

    assertThat(errorOf(raw("deep")).verdict()).isEqualTo(Verdict.RETRY);
    assertThat(ready(raw("a")).value()).isEqualTo("a");
  }

  @Test
  void rulesAndTransformsSeeTheOriginalPosition() {
    config.put("delegate.value.converter", ConnectorConfigs.JSON_CONVERTER);
    config.put("delegate.value.converter.schemas.enable", "false");
    transform("rebuild", Rebuild.class);
    transform("check", Validate.Value.class);
    config.put("delegate.transforms.check.rules", "late: partition == 0 && offset >= 3");
    Expression when = Expression.compileCondition("partition == 0 && offset in [1, 2]");
    rules = List.of(new UserRule("mine", when, Verdict.DROP));

    assertThat(List.of(raw("{"), raw("{"), raw("1")))
        .map(raw -> errorOf(raw).verdict())
        .containsExactly(Verdict.DEAD_LETTER, Verdict.DROP, Verdict.DROP);
    assertThat(ready(raw("1")).originalKafkaOffset()).isEqualTo(3);
  }

  @Test
  void theFallbackConvertersCountsArePassedOn() {
    config.put("delegate.value.converter", FallbackConverter.class.getName());
    config.put("delegate.value.converter.formats", "json,string");

    window("{}", "{}", "text");

    assertThat(sink().formatsRead()).containsEntry("json", 2L).containsEntry("string", 1L);
  }

  @ParameterizedTest
  @CsvSource({
    "delegate.transforms, 'drop,drop', list each name once",
    "delegate.transforms.drop.type, '', give the class of a Transformation",
    "delegate.transforms.drop.type, java.lang.String, is not a Transformation",
    "delegate.transforms.drop.predicate, other, add other to delegate.predicates",
    "delegate.transforms.drop.negate, yes, give true or false",
    "delegate.predicates.gone.type, com.example.Gone, is not installed",
    "delegate.header.converter, com.example.Gone, is not installed"
  })
  void aWrongSettingIsNamed(String key, String value, String advice) {
    filterTombstones();
    config.put(key, value);

    assertThatThrownBy(this::sink)
        .isInstanceOf(ConfigException.class)
        .hasMessageStartingWith(key + ": ")
        .hasMessageContaining(advice);
  }
}
