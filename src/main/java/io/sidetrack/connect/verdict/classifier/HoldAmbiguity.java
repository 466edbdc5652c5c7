package io.sidetrack.connect.verdict.classifier;

import static io.sidetrack.connect.verdict.classifier.ErrorSignal.Kind.CLASS;
import static io.sidetrack.connect.verdict.classifier.ErrorSignal.Kind.HTTP;
import static io.sidetrack.connect.verdict.classifier.ErrorSignal.Kind.MONGO;
import static io.sidetrack.connect.verdict.classifier.ErrorSignal.Kind.SEARCH;
import static io.sidetrack.connect.verdict.classifier.ErrorSignal.Kind.SQL;
import static io.sidetrack.connect.verdict.classifier.ErrorSignal.Kind.TEXT;

import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import java.net.ConnectException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Decides whether a held error can be one record's. Each rule has a usual answer, and the signals
 * listed here depart from it.
 *
 * <p>A doubtful signal does not belong in {@link #NEVER_ONE_RECORDS}. Left out, it costs a few
 * probes during an outage. Put in wrongly, it lets one record stop its topic for ever.
 */
final class HoldAmbiguity {
  /**
   * No connection could be opened, or the server is shutting down or has run out of disk or
   * connections. MongoDB's codes for an unreachable host are absent, because a router gives them
   * for one dead shard.
   */
  private static final Map<ErrorSignal.Kind, Set<String>> NEVER_ONE_RECORDS =
      Map.of(
          SQL,
          Set.of(
              "08001",
              "08004",
              "08S01/1053",
              "3D000",
              "53100",
              "53300",
              "57P01",
              "57P02",
              "57P03",
              "57P04"),
          MONGO,
          Set.of("91", "11600", "14031"),
          CLASS,
          Set.of(
              "NoRouteToHostException",
              "UnknownHostException",
              "UnresolvedAddressException",
              "ConnectTimeoutException",
              "HttpConnectTimeoutException",
              "SSLHandshakeException",
              "SSLPeerUnverifiedException",
              "CannotAcquireResourceException",
              "MongoSocketOpenException"),
          TEXT,
          Set.of("connection refused", "connect timed out", "no route to host"));

  /** A packet over {@code max_allowed_packet}, which MySQL and MariaDB call a connection error. */
  private static final Map<ErrorSignal.Kind, Set<String>> REPEATS =
      Map.of(
          SQL, Set.of("08S01/1153"),
          CLASS, Set.of("MaxAllowedPacketException", "PacketTooBigException"));

  /** A shard that is down fails the same keys every time, and comes back by itself. */
  private static final Map<ErrorSignal.Kind, Set<String>> PASSES =
      Map.of(SEARCH, Set.of("unavailable_shards_exception"));

  private static final Pattern STATUS = Pattern.compile("\\d{3}$");

  private HoldAmbiguity() {}

  static Ambiguity of(BuiltInRule rule, List<ErrorSignal> clues) {
    Optional<String> answer =
        rule.equals(BuiltInRules.REGISTRY) ? registryStatus(clues) : Optional.empty();
    if (answer.isPresent()) {
      // A registry that answered is up, whatever an earlier try or another of its URLs left behind.
      return ofRegistryStatus(answer.get());
    } else if (clues.stream().anyMatch(signal -> isNeverOneRecords(signal, rule))) {
      return Ambiguity.NONE;
    } else if (clues.stream().anyMatch(signal -> signal.isIn(REPEATS))) {
      return Ambiguity.REPEATABLE;
    }
    return clues.stream().anyMatch(signal -> signal.isIn(PASSES))
        ? Ambiguity.LOAD
        : rule.treatment().ambiguity();
  }

  /** Any cause counts, since drivers wrap a refused connection in their general errors. */
  private static boolean isNeverOneRecords(ErrorSignal signal, BuiltInRule rule) {
    // Words do not overrule a code: a proxy's 503 may quote the refusal of one server behind it.
    if (signal.kind() == TEXT && !signal.isIn(rule.signs())) {
      return false;
    }
    // The JDK's ConnectException cannot be listed by name, because Connect has one too.
    return signal.source() instanceof ConnectException
        || signal.isIn(NEVER_ONE_RECORDS)
        || BuiltInRules.ruleOf(signal)
            .filter(own -> own.treatment().trait() == ClassifiedError.Trait.WHOLE_SINK)
            .isPresent();
  }

  private static Optional<String> registryStatus(List<ErrorSignal> clues) {
    return clues.stream()
        .filter(signal -> signal.kind() == HTTP || signal.isIn(BuiltInRules.REGISTRY.signs()))
        .map(signal -> STATUS.matcher(signal.code()))
        .filter(Matcher::find)
        .map(Matcher::group)
        .findFirst();
  }

  /** A 403 or a 404 may be about one schema id or one subject. */
  private static Ambiguity ofRegistryStatus(String status) {
    return switch (status) {
      case "401", "407" -> Ambiguity.NONE;
      case "408", "429" -> Ambiguity.LOAD;
      default -> status.startsWith("5") ? Ambiguity.LOAD : Ambiguity.REPEATABLE;
    };
  }
}
