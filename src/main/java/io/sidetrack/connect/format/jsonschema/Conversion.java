package io.sidetrack.connect.format.jsonschema;

import io.sidetrack.connect.format.DecodingLimits;
import io.sidetrack.connect.format.schema.SchemaCoercer;

/**
 * The conventions and the budget for converting one key or value. Not thread-safe.
 *
 * @param isFramed whether the JSON came with a schema id, and so has dates and times only as
 *     numbers
 * @param checksConstraints false if only what the Connect schema cannot hold is refused
 */
record Conversion(
    DecodingLimits.Budget budget,
    boolean isFramed,
    boolean base64Decimals,
    boolean dropsUndeclaredProperties,
    boolean checksConstraints) {

  static Conversion ofFramedJson(DecodingLimits limits, boolean checksConstraints) {
    return new Conversion(limits.newBudget(), true, true, true, checksConstraints);
  }

  static Conversion ofPlainJson(SchemaCoercer.Options options, boolean checksConstraints) {
    return new Conversion(
        options.limits().newBudget(),
        false,
        options.base64Decimals(),
        options.ignoreUnknownFields(),
        checksConstraints);
  }

  /** A schema's default is written like framed JSON, and need not keep the constraints. */
  Conversion forDefault() {
    return new Conversion(budget, true, true, true, false);
  }
}
