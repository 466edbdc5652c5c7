package io.sidetrack.connect.verdict.reader;

import io.sidetrack.connect.verdict.ErrorContext;
import io.sidetrack.connect.verdict.rule.BuiltInRule;
import io.sidetrack.connect.verdict.rule.ErrorSignal;
import io.sidetrack.connect.verdict.rule.SignalTable;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads what the Elasticsearch and OpenSearch sinks throw with no error type in it. Above all,
 * version 4 of Aiven's sink gives only the reason for which OpenSearch refused a document, so the
 * type is inferred from that. The types themselves are in {@link ElasticsearchErrorReader}.
 */
final class SearchSinkErrorReader implements ErrorReader {
  private static final String BULK_TIMED_OUT = "bulk-timed-out";

  /**
   * The words that Aiven's sink puts before the reason, when it throws and when it reports. A
   * reason quotes values only after its own first words, so no record can write those.
   */
  private static final Pattern BEFORE_REASON =
      Pattern.compile(
          "One of the item in the bulk response (?:aborted|failed)\\. Reason: "
              + "|Bulk request failed: "
              + "|Encountered a version conflict when executing batch [\\w .]+"
              + "Rest status: \\d+, Action id: \\d+, Error message: ");

  private static final WordingTable REASONS =
      new WordingTable()
          .add(
              "mapper_parsing_exception",
              "(failed to parse field \\[NAME] of type \\[\\w+])",
              "failed to parse",
              "object mapping for \\[",
              "Could not dynamically add mapping for field \\[")
          .add("strict_dynamic_mapping_exception", "mapping set to strict")
          .add(
              "illegal_argument_exception",
              "Document contains at least one immense term",
              "Limit of (?:total fields|mapping depth) \\[",
              "mapper \\[.*] cannot be changed from type")
          .add("version_conflict_engine_exception", "\\[.*]: version conflict, ")
          .add("cluster_block_exception", "(?:index \\[[^]]+] )?blocked by: \\[")
          .add("index_closed_exception", "closed$")
          .add("index_not_found_exception", "no such index \\[")
          .add("unavailable_shards_exception", "\\[[^]]+]\\[\\d+] primary shard is not active")
          .add("rejected_execution_exception", "rejected execution of ")
          .add("circuit_breaking_exception", "\\[\\w+] Data too large")
          .add("security_exception", "no permissions for \\[");

  private static final WordingTable SINK_WORDINGS =
      new WordingTable()
          .add(
              BULK_TIMED_OUT,
              "(Flush timeout expired) with unflushed records",
              "(Add timeout expired) before buffer availability",
              "(Could not make space in the internal buffer) fast enough");

  @Override
  public void registerErrorCodes(SignalTable table) {
    table.addRule(BuiltInRule.UNREACHABLE, ErrorSignal.Kind.WORDING, BULK_TIMED_OUT);
  }

  @Override
  public Optional<InferredError> inferFromWording(Throwable error, ErrorContext context) {
    String message = CauseChain.truncatedMessageOf(error);
    Matcher prefix = BEFORE_REASON.matcher(message);
    if (prefix.lookingAt()) {
      return REASONS
          .match(message.substring(prefix.end()))
          .map(match -> withType(match.code(), error, match.names()));
    }
    // The Java clients throw these two themselves, before they send the request.
    return switch (ExceptionReflection.className(error)) {
      case "ActionRequestValidationException" ->
          Optional.of(withType("action_request_validation_exception", error, ""));
      case "NotXContentException" ->
          Optional.of(withType("mapper_parsing_exception", error, "not a JSON object"));
      default ->
          SINK_WORDINGS
              .match(message)
              .map(
                  match ->
                      InferredError.of(ErrorSignal.ofWording(match.code(), error), match.names()));
    };
  }

  private static InferredError withType(String type, Throwable error, String detail) {
    return InferredError.of(ErrorSignal.ofCode(ElasticsearchErrorReader.TYPE, type, error), detail);
  }
}
