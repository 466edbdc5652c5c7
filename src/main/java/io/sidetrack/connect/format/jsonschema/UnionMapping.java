package io.sidetrack.connect.format.jsonschema;

import io.sidetrack.connect.format.MisfitException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;

/** A choice between types, as a Struct with one field for each branch and one of them set. */
final class UnionMapping extends ValueMapping {
  static final String NAME = "io.confluent.connect.json.OneOf";

  private record Branch(String field, ValueMapping mapping) {}

  private final SchemaBuilder builder;
  private final List<Branch> branches = new ArrayList<>();

  UnionMapping(Basis basis) {
    super(basis);
    builder = basis.builder();
  }

  void addBranch(ValueMapping mapping) {
    String field = NAME + ".field." + branches.size();
    branches.add(new Branch(field, mapping));
    builder.field(field, mapping.schema());
  }

  @Override
  Object convert(Object json, Conversion conversion, int depth) {
    // A union is a Struct, and so counts as a level. That also ends a union that contains itself.
    int innerDepth = conversion.budget().enterContainer(depth);
    BranchFailures failures = new BranchFailures();
    for (Branch branch : likeliestFirst(json)) {
      try {
        Object value = branch.mapping.toConnect(json, conversion, innerDepth);
        return new Struct(schema()).put(branch.field, value);
      } catch (MisfitException e) {
        failures.add(e);
      }
    }
    throw failures.toException();
  }

  @Override
  Object rewriteContent(Object json, Notation target, Conversion conversion, int depth) {
    int innerDepth = conversion.budget().enterContainer(depth);
    List<Branch> candidates = likeliestFirst(json);
    for (Branch branch : candidates) {
      try {
        Object rewritten = branch.mapping.rewriteContent(json, target, conversion, innerDepth);
        Object serialized = target == Notation.SERIALIZED ? rewritten : json;
        branch.mapping.toConnect(serialized, conversion, innerDepth);
        return rewritten;
      } catch (MisfitException e) {
        if (e.isOverLimit()) {
          throw e;
        }
      }
    }
    return candidates.get(0).mapping.rewriteContent(json, target, conversion, innerDepth);
  }

  /** The sort is stable, so branches that are equally likely keep the schema's order. */
  private List<Branch> likeliestFirst(Object json) {
    List<Branch> sorted = new ArrayList<>(branches);
    sorted.sort(Comparator.comparingInt(branch -> -likelihood(branch.mapping, json)));
    return sorted;
  }

  /**
   * An object goes to the branch that would drop the fewest of its properties, and text goes to a
   * string before it is taken for base64.
   */
  private static int likelihood(ValueMapping mapping, Object json) {
    if (json instanceof Map<?, ?> object) {
      if (mapping instanceof StructMapping struct) {
        return 2 * struct.countDeclared(object);
      }
      // These keep every property, but a Struct that declares them all is better.
      return mapping instanceof ScalarMapping ? -2 : 2 * object.size() - 1;
    }
    return json instanceof String
            && mapping instanceof ScalarMapping
            && mapping.schema().type() == Schema.Type.STRING
        ? 1
        : 0;
  }

  @Override
  List<ValueMapping> children() {
    return branches.stream().map(Branch::mapping).toList();
  }
}
