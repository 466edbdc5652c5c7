package io.sidetrack.connect.expression;

import dev.cel.bundle.Cel;
import dev.cel.bundle.CelBuilder;
import dev.cel.bundle.CelFactory;
import dev.cel.checker.CelStandardDeclarations;
import dev.cel.common.CelFunctionDecl;
import dev.cel.common.CelOptions;
import dev.cel.common.CelOverloadDecl;
import dev.cel.common.types.MapType;
import dev.cel.common.types.SimpleType;
import dev.cel.extensions.CelExtensions;
import dev.cel.parser.CelStandardMacro;
import dev.cel.runtime.CelFunctionBinding;
import dev.cel.runtime.CelStandardFunctions;
import java.time.Instant;
import java.util.List;
import java.util.Set;

/** The variables, functions and limits that every expression is compiled with. */
final class CelEnvironment {
  private static final int MAX_ITERATIONS = 10_000_000;

  /** The standard overloads that {@link EqualityOperators} and {@link DecimalFunctions} replace. */
  private static final Set<String> REPLACED_OVERLOADS =
      Set.of(
          "EQUALS",
          "NOT_EQUALS",
          "IN_LIST",
          "IN_MAP",
          "ADD_DOUBLE",
          "SUBTRACT_DOUBLE",
          "MULTIPLY_DOUBLE",
          "DIVIDE_DOUBLE");

  static final Cel CEL = build();

  private CelEnvironment() {}

  private static Cel build() {
    CelOptions options =
        CelOptions.current()
            .enableHeterogeneousNumericComparisons(true)
            .enableTimestampEpoch(true)
            .evaluateCanonicalTypesToNativeValues(true)
            .comprehensionMaxIterations(MAX_ITERATIONS)
            .build();
    CelBuilder cel =
        CelFactory.standardCelBuilder()
            .setOptions(options)
            .setStandardEnvironmentEnabled(false)
            .setStandardDeclarations(CelStandardDeclarations.newBuilder().build())
            .setStandardFunctions(
                CelStandardFunctions.newBuilder()
                    .filterFunctions(
                        (function, overload) -> !REPLACED_OVERLOADS.contains(overload.toString()))
                    .build())
            .setStandardMacros(CelStandardMacro.STANDARD_MACROS)
            .addCompilerLibraries(
                CelExtensions.strings(), CelExtensions.math(), CelExtensions.encoders(options))
            .addRuntimeLibraries(
                CelExtensions.strings(), CelExtensions.math(), CelExtensions.encoders(options))
            .addVar("topic", SimpleType.STRING)
            .addVar("partition", SimpleType.INT)
            .addVar("offset", SimpleType.INT)
            .addVar("key", SimpleType.DYN)
            .addVar("value", SimpleType.DYN)
            .addVar("headers", MapType.create(SimpleType.STRING, SimpleType.DYN))
            .addVar("error", MapType.create(SimpleType.STRING, SimpleType.DYN))
            .addFunctionDeclarations(
                CelFunctionDecl.newFunctionDeclaration(
                    "now", CelOverloadDecl.newGlobalOverload("now", SimpleType.TIMESTAMP)))
            .addFunctionBindings(CelFunctionBinding.from("now", List.of(), none -> Instant.now()));
    NullSafeFieldAccess.addTo(cel);
    EqualityOperators.addTo(cel);
    DecimalFunctions.addTo(cel);
    return cel.build();
  }
}
