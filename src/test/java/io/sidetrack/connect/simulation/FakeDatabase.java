package io.sidetrack.connect.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.Verdict;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * The target that every task's sink writes to. It decides which records are refused and with which
 * error, by their {@link RecordKind} and the current {@link Outage}. It also tells the run's
 * history which failures were a record's own fault, which the promises need to know.
 */
final class FakeDatabase {
  static final String CORRECTED = "corrected";
  static final ClassifiedError REWIND =
      classifiedError(Verdict.HOLD, ClassifiedError.Trait.NONE, "rewind");

  static final ClassifiedError NOT_STARTED =
      classifiedError(Verdict.HOLD, ClassifiedError.Trait.WHOLE_SINK, "starting");
  static final ClassifiedError WRONG_PASSWORD =
      classifiedError(Verdict.HOLD, ClassifiedError.Trait.WHOLE_SINK, "28P01");
  static final ClassifiedError BLOCKED =
      classifiedError(Verdict.HOLD, ClassifiedError.Trait.WHOLE_SINK, "blocked");
  static final ClassifiedError DUPLICATE_KEY =
      classifiedError(Verdict.DEAD_LETTER, ClassifiedError.Trait.DUPLICATE_KEY, "23505");
  private static final ClassifiedError INVALID =
      classifiedError(Verdict.DEAD_LETTER, ClassifiedError.Trait.NONE, "invalid");
  private static final ClassifiedError MISSING_PARENT =
      classifiedError(Verdict.RETRY, ClassifiedError.Trait.NONE, "orphan");
  private static final ClassifiedError UNWANTED =
      classifiedError(Verdict.DROP, ClassifiedError.Trait.NONE, "drop");
  private static final ClassifiedError UNKNOWN_ERROR =
      classifiedError(Verdict.RETRY, ClassifiedError.Trait.UNKNOWN, "mystery");
  private static final ClassifiedError DOWN =
      classifiedError(Verdict.HOLD, ClassifiedError.Trait.WHOLE_SINK, "down");
  private static final ClassifiedError BY_RULE =
      classifiedError(Verdict.HOLD, ClassifiedError.Trait.NONE, "rule");
  private static final ClassifiedError NO_TABLE =
      ambiguousHold(Ambiguity.REPEATABLE, "TASK_PUT", "table");
  private static final ClassifiedError NO_SCHEMA =
      ambiguousHold(Ambiguity.REPEATABLE, "VALUE_CONVERTER", "schema");
  private static final ClassifiedError TIMEOUT =
      ambiguousHold(Ambiguity.LOAD, "TASK_PUT", "timeout");

  /** What the real adapter makes of a rewind with no error: an error that no rule knows. */
  static final ClassifiedError REWIND_WITHOUT_ERROR =
      classifiedError(Verdict.RETRY, ClassifiedError.Trait.UNKNOWN, "rewind-only");

  private final Simulation sim;
  private final Map<RecordAddress, RecordKind> recordKinds = new HashMap<>();
  private final Map<RecordAddress, Long> readyAt = new HashMap<>();
  private Outage outage = Outage.NONE;
  private int outageNumber;

  /** The ambiguous errors that Sidetrack may have had reason to attribute to single records. */
  private final Set<ClassifiedError> provable = new HashSet<>();

  /**
   * The errors that a test sets for single records. They apply to records whose kind has no write
   * error of its own.
   */
  final Map<RecordAddress, ClassifiedError> forcedErrors = new HashMap<>();

  FakeDatabase(Simulation sim) {
    this.sim = sim;
  }

  static ClassifiedError classifiedError(
      Verdict verdict, ClassifiedError.Trait trait, String code) {
    return new ClassifiedError(
        verdict,
        trait,
        ClassifiedError.Ambiguity.NONE,
        Failure.of(code, "It failed: " + code),
        "Mend " + code);
  }

  private static ClassifiedError ambiguousHold(Ambiguity ambiguity, String stage, String code) {
    String text = "It failed: " + code;
    Failure failure =
        new Failure(stage, "", "", text, text, "", code, text, Failure.fingerprintOf(code));
    return new ClassifiedError(
        Verdict.HOLD, ClassifiedError.Trait.NONE, ambiguity, failure, "Mend " + code);
  }

  private ClassifiedError unlessSabotaged(ClassifiedError hold) {
    return sim.settings.sabotage == Sabotage.NEVER_PROBE ? BY_RULE : hold;
  }

  void expect(RecordAddress origin, RecordKind kind, long acceptedFrom) {
    recordKinds.put(origin, kind);
    readyAt.put(origin, acceptedFrom);
  }

  /** Accepts an early record from now on. */
  void accept(RecordAddress origin) {
    readyAt.put(origin, 0L);
  }

  void setOutage(Outage next) {
    outageNumber += next == outage ? 0 : 1;
    outage = next;
  }

  boolean hasOutage() {
    return outage != Outage.NONE;
  }

  RecordKind kindOf(RawRecord record) {
    byte[] value = record.bytes().value();
    boolean corrected = value != null && new String(value, UTF_8).startsWith(CORRECTED);
    return corrected ? RecordKind.GOOD : recordKinds.getOrDefault(record.origin(), RecordKind.GOOD);
  }

  boolean keepsPlace(RawRecord record) {
    return sim.settings.ordering != Ordering.NONE
        && (kindOf(record) == RecordKind.TRUNCATE || kindOf(record) == RecordKind.EARLY_TRUNCATE);
  }

  /** Returns the error with which the converter refuses the record now, or null. */
  ClassifiedError conversionError(RawRecord record) {
    if (outage == Outage.REGISTRY) {
      return DOWN;
    }
    if (outage == Outage.FLAKY_REGISTRY && sim.random.nextInt(10) < 6) {
      return TIMEOUT;
    }
    return switch (kindOf(record)) {
      case UNDECODABLE -> INVALID;
      case FORBIDDEN_SCHEMA -> unlessSabotaged(NO_SCHEMA);
      default -> null;
    };
  }

  /** Returns the error with which a write of the record fails now, or null. */
  ClassifiedError writeError(RawRecord record) {
    ClassifiedError unknown =
        sim.settings.sabotage == Sabotage.TRUST_UNKNOWN_ERRORS ? MISSING_PARENT : UNKNOWN_ERROR;
    if (outage == Outage.CONNECTION) {
      return DOWN;
    } else if (outage == Outage.UNKNOWN) {
      return unknown;
    } else if (outage == Outage.MISSING_TABLE && record.origin().topic().equals("orders")) {
      return NO_TABLE;
    } else if (outage == Outage.OVERLOAD
        || (outage == Outage.FLAKY && sim.random.nextInt(10) < 6)) {
      return TIMEOUT;
    }
    boolean early = sim.now() < readyAt.getOrDefault(record.origin(), 0L);
    return switch (kindOf(record)) {
      case BAD -> INVALID;
      case DUPLICATE -> DUPLICATE_KEY;
      case BAD_UNKNOWN -> unknown;
      case EARLY, EARLY_TRUNCATE -> early ? MISSING_PARENT : null;
      case EARLY_UNKNOWN -> early ? unknown : null;
      case STRAY_FIELD -> unlessSabotaged(NO_TABLE);
      case TOO_SLOW -> unlessSabotaged(TIMEOUT);
      case DEAD_SHARD -> early ? TIMEOUT : null;
      case HELD_BY_RULE -> BY_RULE;
      case UNWANTED -> UNWANTED;
      default -> forcedErrors.get(record.origin());
    };
  }

  /**
   * Notes a record that failed alone in a sink that hid its error. Whatever the outage is, no rule
   * can then know it.
   */
  void recordRewoundAlone(RawRecord record) {
    if (outage != Outage.NONE) {
      sim.history
          .unknownOutages
          .computeIfAbsent(record.origin(), o -> new HashSet<>())
          .add(outageNumber);
    }
    // Failures at random cannot be told from a record's own.
    if (outage == Outage.NONE || outage == Outage.FLAKY || !isDown(record)) {
      sim.history.faulty.add(record.origin());
    }
  }

  private boolean isDown(RawRecord record) {
    return switch (outage) {
      case CONNECTION, UNKNOWN, OVERLOAD -> true;
      case MISSING_TABLE -> record.origin().topic().equals("orders");
      default -> false;
    };
  }

  /** Notes in the history that the record failed alone, or that the sink named it. */
  void recordFailedAlone(RawRecord record, ClassifiedError classifiedError) {
    RecordAddress origin = record.origin();
    if (classifiedError.verdict() == Verdict.HOLD) {
      if (classifiedError.ambiguity() != Ambiguity.NONE) {
        recordAmbiguousFailure(origin, classifiedError);
      }
      return;
    }
    if (outage == Outage.UNKNOWN && classifiedError != INVALID) {
      sim.history.unknownOutages.computeIfAbsent(origin, o -> new HashSet<>()).add(outageNumber);
    } else {
      sim.history.faulty.add(origin);
    }
    if (classifiedError == UNWANTED) {
      sim.history.givenUp(origin);
    }
  }

  /**
   * Notes a failure whose error could be an outage or the record's own fault. A steady outage may
   * send a record to a retry topic only if Sidetrack could earlier have taken the same error for a
   * single record's: after a record that really was at fault, after random failures, or after an
   * outage that ended and came back.
   */
  private void recordAmbiguousFailure(RecordAddress origin, ClassifiedError classifiedError) {
    boolean random = outage == Outage.FLAKY || outage == Outage.FLAKY_REGISTRY;
    boolean byOutage =
        classifiedError == TIMEOUT
            ? random || outage == Outage.OVERLOAD
            : classifiedError == NO_TABLE
                && outage == Outage.MISSING_TABLE
                && origin.topic().equals("orders");
    if (!byOutage) {
      sim.history.faulty.add(origin);
      provable.add(classifiedError);
      return;
    }
    Set<Integer> met = sim.history.ambiguousOutages.computeIfAbsent(origin, o -> new HashSet<>());
    met.add(outageNumber);
    if (random || met.size() > 1 || sim.history.faulty.contains(origin)) {
      provable.add(classifiedError);
    }
    if (provable.contains(classifiedError)) {
      sim.history.retriable.add(origin);
    }
  }
}
