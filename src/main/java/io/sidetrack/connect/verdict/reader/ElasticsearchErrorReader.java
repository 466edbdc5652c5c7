package io.sidetrack.connect.verdict.reader;

import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.ErrorContext;
import io.sidetrack.connect.verdict.rule.BuiltInRule;
import io.sidetrack.connect.verdict.rule.DisguisedOutage;
import io.sidetrack.connect.verdict.rule.ErrorSignal;
import io.sidetrack.connect.verdict.rule.SignalTable;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the errors of Elasticsearch and OpenSearch, which share their error types. */
final class ElasticsearchErrorReader implements ErrorReader {
  static final ErrorSignal.Kind TYPE = new ErrorSignal.Kind("Elasticsearch error type");

  private static final Pattern TYPE_IN_MESSAGE =
      Pattern.compile(
          "(?:exception \\[type=|Indexing failed: \\[?|] failed: \\[)([a-z_]{1,60}_exception)");

  private static final MessageShapes SHAPES =
      new MessageShapes("[\\w :=,\\[\\]]{0,160}?(failed to parse field \\[NAME] of type \\[\\w+])");

  private static final DisguisedOutage SHARD_LIMIT =
      new DisguisedOutage(
          "shard-limit",
          Ambiguity.REPEATABLE,
          "The cluster is at its shard limit, and cannot create the index. Delete indexes, add a"
              + " node or raise cluster.max_shards_per_node.");

  private static final DisguisedOutage CONCURRENT_UPDATE =
      new DisguisedOutage(
          "concurrent-update",
          Ambiguity.LOAD,
          "Something else changed the document during the sink's upsert. If it lasts, look for"
              + " another writer, and set the sink's max.in.flight.requests to 1.");

  private static final Pattern SHARD_LIMIT_WORDS =
      Pattern.compile("Validation Failed: 1: this action would add \\[\\d+] ");

  @Override
  public void registerErrorCodes(SignalTable table) {
    table
        .addRule(BuiltInRule.OVERLOADED, ErrorSignal.Kind.WORDING, SHARD_LIMIT.name())
        .addRule(
            BuiltInRule.OVERLOADED,
            TYPE,
            "circuit_breaking_exception",
            "es_rejected_execution_exception",
            "rejected_execution_exception")
        .addRule(
            BuiltInRule.UNAVAILABLE,
            TYPE,
            "cluster_manager_not_discovered_exception",
            "master_not_discovered_exception",
            "node_closed_exception",
            "node_not_connected_exception")
        .addRule(BuiltInRule.FORBIDDEN, TYPE, "security_exception")
        .addRule(BuiltInRule.MISSING_TABLE, TYPE, "index_not_found_exception")
        .addRule(
            BuiltInRule.INDEX_BLOCKED,
            TYPE,
            "cluster_block_exception",
            "index_closed_exception",
            "unavailable_shards_exception")
        .addRule(BuiltInRule.MISSING_PARENT, TYPE, "document_missing_exception")
        .addRule(BuiltInRule.DUPLICATE, TYPE, "version_conflict_engine_exception")
        .addRule(
            BuiltInRule.BAD_VALUE,
            TYPE,
            "action_request_validation_exception",
            "document_parsing_exception",
            "illegal_argument_exception",
            "mapper_parsing_exception",
            "strict_dynamic_mapping_exception")
        // A shard that is down counts as LOAD and not as REPEATABLE: it fails the same keys every
        // time, but it comes back by itself.
        .setHoldAmbiguity(Ambiguity.LOAD, TYPE, "unavailable_shards_exception");
  }

  /**
   * The clients' own exceptions name the error type before they quote any value, so the first type
   * in the message can be trusted. It says more than their HTTP status, which is often just 500.
   */
  @Override
  public boolean readCodes(Throwable error, Consumer<ErrorSignal> found) {
    List<String> names = ExceptionReflection.classNames(error);
    if (!names.contains("ElasticsearchException") && !names.contains("OpenSearchException")) {
      return false;
    }
    Matcher type = TYPE_IN_MESSAGE.matcher(CauseChain.truncatedMessageOf(error));
    if (!type.find()) {
      return false;
    }
    found.accept(ErrorSignal.ofCode(TYPE, type.group(1), error));
    return true;
  }

  @Override
  public Optional<ErrorSignal> findCodeInMessage(Throwable error, ErrorContext context) {
    Matcher type = TYPE_IN_MESSAGE.matcher(CauseChain.truncatedMessageOf(error));
    return type.find() && !context.anyRecordContains(type.group())
        ? Optional.of(ErrorSignal.ofCode(TYPE, type.group(1), error))
        : Optional.empty();
  }

  /** At the shard limit the type is {@code validation_exception}, which by itself says nothing. */
  @Override
  public Optional<InferredError> inferFromWording(Throwable error, ErrorContext context) {
    Matcher words = SHARD_LIMIT_WORDS.matcher(CauseChain.truncatedMessageOf(error));
    if (!words.find() || context.anyRecordContains(words.group())) {
      return Optional.empty();
    }
    ErrorSignal signal =
        new ErrorSignal(
            ErrorSignal.Kind.WORDING, SHARD_LIMIT.name(), "validation_exception", error);
    return Optional.of(
        new InferredError(List.of(signal), "the cluster is at its shard limit", SHARD_LIMIT));
  }

  @Override
  public Optional<DisguisedOutage> findDisguisedOutage(ErrorEvidence evidence) {
    // A conflict over a sequence number is a race within an update, which the next try can win.
    if (evidence.hasCode("version_conflict_engine_exception")
        && evidence.messageSaysAnyOf(List.of("version conflict, required seqno"))) {
      return Optional.of(CONCURRENT_UPDATE);
    }
    return evidence.hasOneOfCodesOrNoCode(
                "400", "illegal_argument_exception", "validation_exception")
            && evidence.messageSaysAnyOf(List.of("this action would add", "shards open"))
        ? Optional.of(SHARD_LIMIT)
        : Optional.empty();
  }

  @Override
  public Optional<String> findSchemaNames(Throwable error) {
    return SHAPES.extractNames(error);
  }
}
