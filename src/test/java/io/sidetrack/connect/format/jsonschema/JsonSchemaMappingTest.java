package io.sidetrack.connect.format.jsonschema;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.format.UndecodableException;
import io.sidetrack.connect.rig.RegistryApi.Reference;
import java.math.BigDecimal;
import java.util.Date;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.connect.data.ConnectSchema;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Timestamp;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which Connect data a JSON Schema gives, and which records and schemas are refused. */
class JsonSchemaMappingTest extends WithJsonSchemas {
  /** An optional schema ends in a question mark, and a union's fields are only numbered. */
  private static String describe(Schema schema) {
    String type =
        switch (schema.type()) {
          case STRUCT ->
              schema.fields().stream()
                  .map(field -> field.name() + ":" + describe(field.schema()))
                  .collect(joining(",", "{", "}"));
          case ARRAY -> "[" + describe(schema.valueSchema()) + "]";
          case MAP ->
              "<" + describe(schema.keySchema()) + "," + describe(schema.valueSchema()) + ">";
          default -> schema.type().getName();
        };
    return type
        + (schema.isOptional() ? "?" : "")
        + (schema.defaultValue() == null ? "" : "=" + schema.defaultValue());
  }

  private static String shorten(Object text) {
    return String.valueOf(text)
        .replace("io.confluent.connect.json.OneOf.field.", "")
        .replace("Struct", "")
        .replace('"', '\'');
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {'type':'integer'}                                      | 7.0       | int64    | 7
          {'type':'integer','connect.type':'int8'}                | 7         | int8     | 7
          {'type':'number'}                                       | 7         | float64  | 7.0
          {'type':'number','connect.type':'float32'}              | 0.1       | float32  | 0.1
          {'type':'number','minimum':0}                           | 'NaN'     | float64  | NaN
          {'type':['integer','number']}                           | 1.5       | float64  | 1.5
          {'type':'number','enum':[1,2]}                          | 1.0       | float64  | 1.0
          {'enum':[1,2]}                                          | 2         | int64    | 2
          {'enum':['a',null]}                                     | 'a'       | string?  | a
          {'type':'string','format':'date-time'}                  | 'soon'    | string   | soon
          {'type':'string','pattern':'^(?=a)b'}                   | 'c'       | string   | c
          {'type':'string','pattern':'((a{999}){999}){999}'}      | 'c'       | string   | c
          {'type':'string','maxLength':1}                         | '😀'      | string   | 😀
          {'type':['null','boolean']}                             | true      | boolean? | true
          {'oneOf':[{'type':'null'},{'type':'string'}]}           | 'a'       | string?  | a
          {'type':'string','oneOf':[{'const':'a'},{'const':'b'}]} | 'b'       | string   | b
          {'type':['string','integer']}                           | 1         | {0:string?,1:int64?} | {1=1}
          {'anyOf':[{'type':'null'},{'type':'integer','default':1},{'type':'number'}]} | 1.5 | {0:int64?,1:float64?}? | {1=1.5}
          {'oneOf':[DECIMAL,{'type':'string'}]}                   | 'abcd'    | {0:bytes?,1:string?} | {1=abcd}
          {'type':'array','items':{'type':['integer','null']}}    | [1,null]  | [int64?]  | [1, null]
          {'type':'array','items':[{'type':'integer'},{}]}        | [1,'a']   | [string?] | [1, 'a']
          {'type':'object','additionalProperties':{'type':'integer'}} | {'a':1} | <string,int64> | {a=1}
          {'type':'array','connect.type':'map','items':{'type':'object','properties':{'key':{'type':'integer','connect.index':0},'value':{'type':'string','connect.index':1}}}} | [{'key':1,'value':'a'}] | <int64,string> | {1=a}
          {'properties':{'a':{'type':'integer'},'b':{'type':'string'}},'required':['a']} | {'a':1,'extra':2} | {a:int64,b:string?} | {a=1}
          {'properties':{'a':{'type':'integer','connect.index':1},'b':{'type':'string','connect.index':0}}} | {'a':1,'b':'x'} | {b:string,a:int64} | {b=x,a=1}
          {'properties':{'a':{'type':'integer','default':5},'b':{'type':'integer','default':'bad'}}} | {} | {a:int64=5,b:int64?} | {a=5}
          {'properties':{'a':{'type':['integer','null'],'default':5}}} | {'a':null} | {a:int64?=5} | {}
          {'properties':{'a':{'properties':{'b':{'type':'integer'}},'default':{'b':1}}}} | {} | {a:{b:int64?}?} | {a={b=1}}
          {'properties':{'a':{},'b':{'type':'object'}}}           | {'a':[1.10],'b':{'c':null}} | {a:string?,b:string?} | {a=[1.10],b={'c':null}}
          {'properties':{'a':{'type':'integer'}},'patternProperties':{'^x-':{}},'additionalProperties':false} | {'a':1,'x-b':2} | {a:int64?} | {a=1}
          {'allOf':[{'properties':{'a':{'type':'integer'}}},{'properties':{'b':{'type':'string'}},'required':['a']}]} | {'a':1} | {a:int64,b:string?} | {a=1}
          {'properties':{'a':{'type':'integer'},'b':{'type':'integer'}},'oneOf':[{'required':['a']},{'required':['b']}]} | {'b':1} | {a:int64?,b:int64?} | {b=1}
          {'properties':{'a':{'type':'integer'}},'oneOf':[{'properties':{'b':{'type':'integer'}}},{'properties':{'c':{'type':'integer'}}}]} | {'a':1,'c':2} | {0:{b:int64?,a:int64?}?,1:{c:int64?,a:int64?}?} | {1={c=2,a=1}}
          {'oneOf':[{'properties':{'k':{'const':'x'}}},{'properties':{'k':{'const':'y'}}}]} | {'k':'y'} | {0:{k:string?}?,1:{k:string?}?} | {1={k=y}}
          {'$ref':'#/$defs/a~1b%20c','$defs':{'a/b c':{'type':'integer'}}} | 1 | int64 | 1
          {'$ref':'#n','definitions':{'a':{'$id':'#n','type':'integer'}}}  | 1 | int64 | 1
          {'$id':'urn:a','$ref':'urn:b#n','$defs':{'b':{'$id':'urn:b','$anchor':'n','type':'integer'}}} | 1 | int64 | 1
          """)
  void givesConnectData(String schema, String json, String connectSchema, String connectValue) {
    SchemaAndValue data = readFramed(schema, json);

    ConnectSchema.validateValue(data.schema(), data.value());
    assertThat(shorten(describe(data.schema()))).isEqualTo(connectSchema);
    assertThat(shorten(data.value())).isEqualTo(connectValue);
  }

  @Test
  void givesBackTheSchemaThatConfluentsConverterWrote() {
    String schema =
        """
        {'type':'object','title':'Order','description':'An order','properties':{
          'at':{'connect.index':1,'oneOf':[{'type':'null'},TIMESTAMP]},
          'state':{'connect.index':2,'enum':['new']},
          'amount':{'connect.index':0,'$ref':'#/definitions/money'}},
         'definitions':{'money':DECIMAL}}""";
    Schema expected =
        SchemaBuilder.struct()
            .name("Order")
            .doc("An order")
            .version(1)
            .field("amount", Decimal.schema(2))
            .field("at", Timestamp.builder().optional().build())
            .field(
                "state",
                SchemaBuilder.string()
                    .parameter("io.confluent.connect.json.Enum", "")
                    .parameter("io.confluent.connect.json.Enum.new", "new")
                    .build())
            .build();

    for (String amount : new String[] {"'BOI='", "12.5"}) {
      assertThat(readFramed(schema, "{'amount':" + amount + ",'at':1000,'state':'new'}").value())
          .isEqualTo(
              new Struct(expected)
                  .put("amount", new BigDecimal("12.50"))
                  .put("at", new Date(1000))
                  .put("state", "new"));
    }
  }

  @Test
  void aRecordWithNoStructureIsSchemalessAndANullIsNull() {
    assertThat(readFramed("{'type':'object'}", "{'a':1.5}"))
        .isEqualTo(new SchemaAndValue(null, Map.of("a", 1.5)));
    assertThat(readFramed("{'type':['null','string']}", "null")).isEqualTo(SchemaAndValue.NULL);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {'type':'integer'}                            | 'secret'  | a: expected a whole number but found text
          {'type':'integer'}                            | 1.5       | a: has a fraction
          {'type':'integer'}                            | null      | a: must not be null
          {'type':'integer','connect.type':'int8'}      | 128       | a: is out of range for int8
          {'type':'number'}                             | 1.00000000000000000001 | a: has more digits than a double holds
          DECIMAL                                       | 1.001     | a: has more than 2 decimal places
          DECIMAL                                       | 'secret!' | a: is not base64
          TIMESTAMP                                     | '2030-01-31T00:00:00Z' | a: expected a whole number
          {'enum':['x','y']}                            | 'secret'  | a: is not one of the values that the schema lists
          {'const':{'b':[1]}}                           | {'b':[2]} | a: is not one of the values
          {'type':'number','minimum':0.1}               | 0.09      | a: must be at least 0.1
          {'type':'number','exclusiveMinimum':0}        | -0.0      | a: must be more than 0
          {'type':'number','maximum':5,'exclusiveMaximum':true} | 5 | a: must be less than 5
          {'type':'number','multipleOf':0.01}           | 0.075     | a: must be a multiple of 0.01
          {'type':'number','connect.type':'bytes','title':'org.apache.kafka.connect.data.Decimal','connect.parameters':{'scale':'2'},'maximum':5} | 'BOI=' | a: must be at most 5
          {'type':'string','minLength':7}               | 'secret'  | a: is too short (minLength is 7)
          {'type':'string','pattern':'^[A-Z]{3}$'}      | 'secret'  | a: must match the pattern ^[A-Z]{3}$
          {'type':'array','maxItems':1}                 | [1,2]     | a: is too long (maxItems is 1)
          {'type':'array','uniqueItems':true}           | [{'x':1,'y':2},{'y':2,'x':1.0}] | a[1]: repeats an earlier item
          {'items':{'required':['b'],'properties':{'b':{'default':1}}}} | [{'b':1},{}] | a[1].b: is required
          {'properties':{'b':{'type':'string','connect.index':0}}} | {} | a.b: is missing and has no default
          {'properties':{'b':{}},'additionalProperties':false} | {'c':'secret'} | a.c: is not a field of the schema
          {'additionalProperties':{'type':'integer'}}   | {'c':'secret'} | a.c: expected a whole number
          {'type':'object'}                             | 'secret'  | a: expected an object but found text
          false                                         | 'secret'  | a: must have no value
          {'type':['integer','boolean']}                | 'secret'  | a: fits none of the schema's alternatives (expected a whole number but found text; expected true or false
          {'type':'string','anyOf':[{'maxLength':1},{'const':'yes'}]} | 'secret' | a: fits none of the schema's alternatives (is too long
          """)
  void saysWhereAndWhyARecordDoesNotFit(String schema, String json, String reason) {
    UndecodableException refusal =
        refusalOf("{'properties':{'a':" + schema + "}}", "{'a':" + json + "}");

    assertThat(refusal.code()).isEqualTo("schema-mismatch");
    assertThat(refusal)
        .hasMessageContaining("json-schema: under schema 1, " + reason)
        .hasMessageNotContaining("secret");
  }

  @Test
  void followsRegisteredReferencesByNameAndByUri() {
    register(
        "currency",
        "{'$id':'https://schemas.invalid/v1/currency.json','type':'string','maxLength':3}");
    register(
        "money",
        "{'$id':'https://schemas.invalid/v1/money.json','$defs':{'n':{'type':'integer'},"
            + "'money':{'properties':{'n':{'$ref':'#/$defs/n'},'c':{'$ref':'currency.json'}}}}}",
        new Reference("https://schemas.invalid/v1/currency.json", "currency", 1));

    assertThat(
            readFramed(
                    "{'properties':{'m':{'$ref':'the money#/$defs/money'}}}",
                    "{'m':{'n':1,'c':'EUR'}}",
                    new Reference("the money", "money", 1))
                .value())
        .hasToString("Struct{m=Struct{n=1,c=EUR}}");
  }

  @Test
  void neverFetchesARef() {
    String url = registry.url() + "/elsewhere.json";

    UndecodableException refusal = refusalOf("{'$schema':'" + url + "','$ref':'" + url + "'}", "1");

    assertThat(refusal.code()).isEqualTo("unusable-schema");
    assertThat(refusal)
        .hasMessageContaining(url + "' is neither in the schema nor among its references");
    assertThat(registry.requests()).noneMatch(request -> request.path().contains("elsewhere"));
  }

  @Test
  void aRecursiveSchemaReadsAsDeepAsTheLimitAllows() {
    String schema = "{'properties':{'next':{'$ref':'#'},'all':{'items':{'$ref':'#'}}}}";

    SchemaAndValue data = readFramed(schema, "{'next':{'all':[{'next':{}}]}}");
    assertThat(shorten(data.value())).isEqualTo("{next={all=[{next={}}]}}");
    ConnectSchema.validateValue(data.schema(), data.value());
    assertThat(Map.of(data.schema(), 1, Schema.INT8_SCHEMA, 2)).containsKey(data.schema());

    byte[] deepest = framed(schema, "{'next':".repeat(499) + "{}" + "}".repeat(499));
    assertThat(
            converter("formats=json-schema", "max.depth=500").toConnectData(TOPIC, deepest).value())
        .isInstanceOf(Struct.class);
    assertThat(refusal(converter("formats=json-schema"), deepest).code()).isEqualTo("over-limit");
  }

  @Test
  void branchesThatAreEachTriedAtEveryLevelEndAtTheLimit() {
    String branch = "{'properties':{'a':{'$ref':'#'}},'required':['%s']}";
    String schema = "{'oneOf':[" + branch.formatted("x") + "," + branch.formatted("y") + "]}";
    byte[] record = framed(schema, "{'a':".repeat(60) + "{}" + "}".repeat(60));

    assertThat(refusal(converter("formats=json-schema", "max.values=10000"), record).code())
        .isEqualTo("over-limit");
  }

  @Test
  void aSchemaThatExpandsWithoutBoundIsUnusable() {
    for (String doubling :
        new String[] {
          "{'properties':{'a':NEXT,'b':NEXT}}", "{'type':'object','oneOf':[NEXT,NEXT]}"
        }) {
      String definitions =
          IntStream.range(0, 40)
              .mapToObj(
                  i ->
                      "'"
                          + i
                          + "':"
                          + doubling.replace("NEXT", "{'$ref':'#/$defs/" + (i + 1) + "'}"))
              .collect(joining(","));
      assertThat(refusalOf("{'$ref':'#/$defs/0','$defs':{" + definitions + ",'40':{}}}", "{}"))
          .hasMessageContaining("cannot be used: it expands to more than 100000 subschemas");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {'items':{'$ref':'#'}}                  | an array or a map contains itself
          {'type':'text'}                         | 'text' is not a type of JSON Schema
          {'type':'integer','connect.type':'i64'} | 'i64' is not a connect.type for a number
          {'properties':{'a':'string'}}           | a value of type string in place of a schema
          {'$ref':'#/definitions/gone'}           | $ref '#/definitions/gone' is neither
          """)
  void saysWhyASchemaIsUnusable(String schema, String reason) {
    UndecodableException refusal = refusalOf(schema, "1");

    assertThat(refusal.code()).isEqualTo("unusable-schema");
    assertThat(refusal).hasMessageContaining(reason);
  }

  @Test
  void aRefThatOnlyPointsAtItselfAllowsAnything() {
    assertThat(readFramed("{'$ref':'#'}", "1").value()).isEqualTo(1L);
  }
}
