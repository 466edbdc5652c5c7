package io.sidetrack.connect.format;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.DecimalNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.avro.Conversions;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;

/** Random Avro schemas, and values of them made side by side with their JSON twins. */
final class RandomAvro {
  private static final JsonNodeFactory JSON = JsonNodeFactory.instance;
  private static final List<Schema.Type> PRIMITIVES =
      List.of(
          Schema.Type.BOOLEAN,
          Schema.Type.INT,
          Schema.Type.LONG,
          Schema.Type.FLOAT,
          Schema.Type.DOUBLE,
          Schema.Type.STRING,
          Schema.Type.BYTES);

  record Twins(Object avro, JsonNode json) {}

  private final Random random;
  private int names;

  RandomAvro(Random random) {
    this.random = random;
  }

  Schema record(int depth) {
    Schema record = Schema.createRecord("R" + names++, null, "random", false);
    List<Schema.Field> fields = new ArrayList<>();
    for (int i = random.nextInt(6); i > 0; i--) {
      fields.add(new Schema.Field("f" + i, schema(depth - 1)));
    }
    if (random.nextInt(8) == 0) {
      fields.add(
          new Schema.Field("self", Schema.createUnion(Schema.create(Schema.Type.NULL), record)));
    }
    record.setFields(fields);
    return record;
  }

  private Schema schema(int depth) {
    if (random.nextInt(4) > 0) {
      return branch(depth);
    }
    Map<String, Schema> branches = new LinkedHashMap<>();
    for (int i = random.nextInt(4); i >= 0; i--) {
      Schema branch =
          (!branches.isEmpty() && random.nextBoolean())
              ? Schema.create(Schema.Type.NULL)
              : branch(depth);
      branches.put(branch.getFullName(), branch);
    }
    List<Schema> shuffled = new ArrayList<>(branches.values());
    Collections.shuffle(shuffled, random);
    return Schema.createUnion(shuffled);
  }

  private Schema branch(int depth) {
    return switch (random.nextInt(depth > 0 ? 14 : 10)) {
      case 0 ->
          LogicalTypes.decimal(30, random.nextInt(10))
              .addToSchema(Schema.create(Schema.Type.BYTES));
      case 1 ->
          LogicalTypes.decimal(30, 2)
              .addToSchema(Schema.createFixed("D" + names++, null, "random", 16));
      case 2 -> LogicalTypes.date().addToSchema(Schema.create(Schema.Type.INT));
      case 3 -> LogicalTypes.timestampMillis().addToSchema(Schema.create(Schema.Type.LONG));
      case 4 -> Schema.createEnum("E" + names++, null, "random", List.of("A", "B", "C"));
      case 5 -> Schema.createFixed("F" + names++, null, "random", 3);
      case 10 -> Schema.createArray(schema(depth - 1));
      case 11 -> Schema.createMap(schema(depth - 1));
      case 12, 13 -> record(depth);
      default -> Schema.create(PRIMITIVES.get(random.nextInt(PRIMITIVES.size())));
    };
  }

  Twins value(Schema schema) {
    if (schema.getLogicalType() instanceof LogicalTypes.Decimal type) {
      BigDecimal number =
          new BigDecimal(new BigInteger(random.nextInt(96), random), type.getScale());
      number = random.nextBoolean() ? number : number.negate();
      Conversions.DecimalConversion conversion = new Conversions.DecimalConversion();
      Object avro =
          schema.getType() == Schema.Type.FIXED
              ? conversion.toFixed(number, schema, type)
              : conversion.toBytes(number, schema, type);
      return new Twins(avro, new DecimalNode(number));
    }
    boolean asText = schema.getLogicalType() != null && random.nextBoolean();
    long bits = random.nextLong() >> (random.nextBoolean() ? 0 : random.nextInt(64));
    // JSON has only one NaN.
    float single = Float.intBitsToFloat(Float.floatToIntBits(Float.intBitsToFloat((int) bits)));
    double wide = Double.longBitsToDouble(Double.doubleToLongBits(Double.longBitsToDouble(bits)));
    byte[] bytes =
        new byte[schema.getType() == Schema.Type.FIXED ? schema.getFixedSize() : random.nextInt(5)];
    random.nextBytes(bytes);
    JsonNode base64 = JSON.textNode(Base64.getEncoder().encodeToString(bytes));
    String text =
        schema.getType() == Schema.Type.ENUM
            ? schema.getEnumSymbols().get(random.nextInt(3))
            : text();
    return switch (schema.getType()) {
      case NULL -> new Twins(null, JSON.nullNode());
      case BOOLEAN -> new Twins(bits < 0, JSON.booleanNode(bits < 0));
      case INT ->
          new Twins(
              (int) bits,
              asText
                  ? JSON.textNode(LocalDate.ofEpochDay((int) bits).toString())
                  : JSON.numberNode((int) bits));
      case LONG ->
          new Twins(
              bits,
              asText
                  ? JSON.textNode(Instant.ofEpochMilli(bits).toString())
                  : JSON.numberNode(bits));
      case FLOAT -> new Twins(single, JSON.numberNode(single));
      case DOUBLE -> new Twins(wide, JSON.numberNode(wide));
      case STRING -> new Twins(text, JSON.textNode(text));
      case ENUM -> new Twins(new GenericData.EnumSymbol(schema, text), JSON.textNode(text));
      case BYTES -> new Twins(ByteBuffer.wrap(bytes), base64);
      case FIXED -> new Twins(new GenericData.Fixed(schema, bytes), base64);
      case UNION -> union(schema);
      case ARRAY -> array(schema);
      case MAP, RECORD -> object(schema);
    };
  }

  private String text() {
    StringBuilder text = new StringBuilder();
    for (int i = random.nextInt(5); i > 0; i--) {
      text.appendCodePoint(
          List.of(random.nextInt(128), random.nextInt(0xD800), 0xFFFD, 0x1F69A)
              .get(random.nextInt(4)));
    }
    return text.toString();
  }

  private Twins union(Schema schema) {
    Schema branch = schema.getTypes().get(random.nextInt(schema.getTypes().size()));
    Twins twins = value(branch);
    boolean severalBranches =
        schema.getTypes().stream().filter(type -> type.getType() != Schema.Type.NULL).count() > 1;
    return (severalBranches && twins.avro != null)
        ? new Twins(twins.avro, JSON.objectNode().set(branch.getName(), twins.json))
        : twins;
  }

  private Twins array(Schema schema) {
    List<Object> avro = new ArrayList<>();
    ArrayNode json = JSON.arrayNode();
    for (int i = random.nextInt(4); i > 0; i--) {
      Twins item = value(schema.getElementType());
      avro.add(item.avro);
      json.add(item.json);
    }
    return new Twins(avro, json);
  }

  private Twins object(Schema schema) {
    boolean isMap = schema.getType() == Schema.Type.MAP;
    Map<String, Object> avro = new LinkedHashMap<>();
    ObjectNode json = JSON.objectNode();
    int size = isMap ? random.nextInt(4) : schema.getFields().size();
    for (int i = 0; i < size; i++) {
      String name = isMap ? text() : schema.getFields().get(i).name();
      Twins entry = value(isMap ? schema.getValueType() : schema.getFields().get(i).schema());
      avro.put(name, entry.avro);
      json.set(name, entry.json);
    }
    if (isMap) {
      return new Twins(avro, json);
    }
    GenericData.Record record = new GenericData.Record(schema);
    avro.forEach(record::put);
    return new Twins(record, json);
  }
}
