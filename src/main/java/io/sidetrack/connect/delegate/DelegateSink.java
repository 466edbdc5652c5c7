package io.sidetrack.connect.delegate;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MINUTES;

import io.sidetrack.connect.delivery.port.BatchResult;
import io.sidetrack.connect.delivery.port.SinkAdapter;
import io.sidetrack.connect.letter.Failure;
import io.sidetrack.connect.letter.RawRecord;
import io.sidetrack.connect.verdict.Judge;
import io.sidetrack.connect.verdict.Judgement;
import io.sidetrack.connect.verdict.Verdict;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.apache.kafka.connect.sink.SinkTaskContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The user's converters, transforms and sink task, behind delivery's port. Only the poll thread may
 * call it, but for {@link #restarts} and {@link #formatsRead}.
 *
 * <p>The sink's task is replaced whenever it may be broken or may still hold records: after an
 * outage, after a window that it never confirmed, and after a failure that it does not survive. A
 * failed probe blames nobody, so during a long hold the task is kept if it still answers.
 */
public final class DelegateSink implements SinkAdapter<SinkRecord> {
  private static final Logger log = LoggerFactory.getLogger(DelegateSink.class);

  /** Most starts take less, and waiting here spares the worker a round of polling. */
  private static final long START_WAIT_MS = 200;

  /**
   * Tasks that survive no failure, and of which two can run side by side. Another sink's second
   * task might take the first one's lock, port or transactional id.
   */
  private static final Set<String> WORTH_A_SPARE =
      Set.of("io.debezium.connector.jdbc.JdbcSinkConnectorTask");

  /**
   * After this many failed probes in a row, a task that only seems sound is no longer ruled out by
   * replacing it. It covers the first sweep of a hold, and each later sweep starts on a fresh task.
   */
  private static final int PROBES_ON_FRESH_TASKS = 16;

  private static final long SPARE_NANOS = MINUTES.toNanos(1);

  private static final Judgement STILL_STARTING =
      new Judgement(
          Verdict.HOLD,
          Judgement.Trait.WHOLE_SINK,
          Judgement.Ambiguity.NONE,
          Failure.of("starting", "The sink's task has not finished starting"),
          "Check that the sink's target is running and that this worker can reach it.");

  private final String component;
  private final long startTimeoutNanos;
  private final Judge judge;
  private final Pipeline pipeline;
  private final Launcher launcher;
  private final Resilience resilience = new Resilience();
  private final Set<TopicPartition> assigned = new HashSet<>();
  private final AtomicLong restarts = new AtomicLong();

  private @Nullable DelegateTask task;
  private @Nullable Judgement startFailure;
  private long spareUntil = System.nanoTime();

  /** The window that has no outcome yet, and its attempt once there is a task to put it in. */
  private @Nullable Window window;

  private @Nullable Attempt attempt;
  private long windowSince;
  private boolean windowIsProbe;
  private int failedProbes;

  /**
   * Loads the converters and transforms, and begins to start the sink's task.
   *
   * @throws org.apache.kafka.common.config.ConfigException if a plugin is missing or misconfigured
   */
  public DelegateSink(DelegateSettings settings, SinkTaskContext context) {
    DelegateConfig config = settings.config();
    Plugins plugins = config.plugins();
    Map<String, String> taskConfig = TaskConfigs.unpack(config);
    String taskClass = config.wrapper().get(TaskConfigs.CLASS);
    component = plugins.find(TaskConfigs.CLASS, taskClass, SinkTask.class).getName();
    startTimeoutNanos = settings.startTimeout().toNanos();
    judge = new Judge(settings.rules(), config.secrets(), settings.includeValues());
    pipeline = new Pipeline(config, judge, settings.inPlace());
    launcher =
        new Launcher(
            "sidetrack-%s-%d-launcher"
                .formatted(config.wrapper().get("name"), TaskConfigs.id(config.wrapper())),
            () ->
                new DelegateTask(
                    plugins.create(TaskConfigs.CLASS, taskClass, SinkTask.class),
                    new DelegateContext(taskConfig, context)));
    launcher.launch();
  }

  public void open(Collection<TopicPartition> partitions) {
    assigned.addAll(partitions);
  }

  public void close(Collection<TopicPartition> partitions) {
    partitions.forEach(assigned::remove);
    if (window != null && partitions.stream().anyMatch(window.spans::containsKey)) {
      abandonWindow();
    }
    // With a window in the sink, an error from close could be that window's. It waits its turn.
    if (window == null) {
      tend(current -> current.assign(assigned));
    }
  }

  /** Gives the sink the empty put that it would get from the worker, unless it has a window. */
  public void idle() {
    if (window != null) {
      return;
    }
    catchUp();
    tend(
        current -> {
          current.assign(assigned);
          current.tick();
          Attempt.logLateReports(current, judge, component);
        });
  }

  @Override
  public Prepared<SinkRecord> prepare(RawRecord record) {
    return pipeline.prepare(record);
  }

  @Override
  public Placement placementOf(RawRecord record) {
    return pipeline.placementOf(record);
  }

  @Override
  public String targetOf(SinkRecord record) {
    return requireNonNullElse(record.topic(), "");
  }

  @Override
  public Operation operationOf(SinkRecord record) {
    if (record.value() == null) {
      return Operation.TOMBSTONE;
    }
    return DebeziumEvents.isDelete(record) ? Operation.DELETE : Operation.WRITE;
  }

  @Override
  public BatchResult deliver(List<SinkRecord> records) {
    return deliver(records, false);
  }

  @Override
  public BatchResult probe(SinkRecord record) {
    return deliver(List.of(record), true);
  }

  private BatchResult deliver(List<SinkRecord> records, boolean probe) {
    abandonWindow();
    windowIsProbe = probe;
    window = new Window(records);
    windowSince = System.nanoTime();
    catchUp();
    return askAgain();
  }

  @Override
  public BatchResult askAgain() {
    Window asked = requireNonNull(window, "no window is waiting");
    BatchResult outcome = attempt == null ? begin(asked) : review(attempt.run(), asked);
    if (!(outcome instanceof BatchResult.Unconfirmed)) {
      window = null;
      attempt = null;
      resilience.endTrial();
    }
    return outcome;
  }

  private BatchResult begin(Window asked) {
    Judgement failure = task == null ? adopt(START_WAIT_MS) : null;
    if (failure == null) {
      failure =
          tend(
              current -> {
                current.assign(assigned);
                current.reopenIfBehind(asked);
              });
    }
    if (failure == null && task == null && System.nanoTime() - windowSince >= startTimeoutNanos) {
      failure = requireNonNullElse(startFailure, STILL_STARTING);
    }
    if (failure != null) {
      return new BatchResult.Failed(failure, BatchResult.Failed.NO_HINT);
    } else if (task == null) {
      return BatchResult.UNCONFIRMED;
    }
    attempt = new Attempt(task, asked, judge, component);
    return review(attempt.run(), asked);
  }

  /** Decides what an outcome means for the task, and whether to believe it. */
  private BatchResult review(BatchResult outcome, Window asked) {
    if (outcome instanceof BatchResult.Failed failed) {
      String kind = failed.judgement().failure().fingerprint();
      if (needsFreshTask(failed.judgement())) {
        replace();
      } else if (asked.records.size() == 1 && !windowIsProbe && resilience.inDoubt()) {
        resilience.beginTrial();
        replace();
        return begin(asked);
      } else if (resilience.isFatal(kind) || mayBeBrokenByProbe(kind) || !answersAgain()) {
        spareUntil = System.nanoTime() + SPARE_NANOS;
        replace();
        launcher.launch();
      } else {
        resilience.kept(kind);
      }
    } else if (outcome instanceof BatchResult.Reported reported) {
      if (reported.failures().values().stream().anyMatch(this::needsFreshTask)) {
        replace();
      }
    } else if (outcome instanceof BatchResult.Confirmed) {
      resilience.confirmed();
      failedProbes = 0;
    }
    return outcome;
  }

  /** After an outage the task's connection may be dead, or what it knows of a table out of date. */
  private boolean needsFreshTask(Judgement judgement) {
    return judgement.verdict() == Verdict.HOLD
        && (!windowIsProbe || judgement.ambiguity() == Judgement.Ambiguity.NONE);
  }

  /** A broken task would fail the next probe too, and so hide a record that could land. */
  private boolean mayBeBrokenByProbe(String fingerprint) {
    if (!windowIsProbe
        || resilience.isSurvived(fingerprint)
        || failedProbes == PROBES_ON_FRESH_TASKS) {
      return false;
    }
    failedProbes++;
    return true;
  }

  /** An empty barrier fails on a task that stays broken, or that kept the bad record. */
  private boolean answersAgain() {
    DelegateTask current = requireNonNull(task);
    try {
      current.flush();
      boolean quiet = current.context.reports.isEmpty();
      current.context.reports.clear();
      return quiet;
    } catch (Throwable e) {
      Plugins.rethrowIfFatal(e);
      return false;
    }
  }

  /**
   * Takes a task that has started meanwhile, or gives up a spare that is no longer wanted. A start
   * that failed before the window came says nothing about now, so it fails no window.
   */
  private void catchUp() {
    if (task == null && launcher.hasResult()) {
      adopt(0);
    } else if (task != null && System.nanoTime() - spareUntil > 0) {
      launcher.cancel();
    }
  }

  /** Takes the task that has been starting, and returns the failure if it could not. */
  private @Nullable Judgement adopt(long waitMs) {
    try {
      task = launcher.take(waitMs);
    } catch (ExecutionException e) {
      return outage(requireNonNullElse(e.getCause(), e));
    }
    if (task != null) {
      startFailure = null;
      if (WORTH_A_SPARE.contains(component) && spareUntil - System.nanoTime() > 0) {
        launcher.launch();
      }
    }
    return null;
  }

  /** Makes a call that puts no record, if there is a task. No record is to blame if it fails. */
  private @Nullable Judgement tend(Consumer<DelegateTask> call) {
    try {
      if (task != null) {
        call.accept(task);
      }
      return null;
    } catch (Throwable e) {
      replace();
      return outage(e);
    }
  }

  private Judgement outage(Throwable error) {
    Plugins.rethrowIfFatal(error);
    Judgement judgement = judge.judgeStart(error, component);
    if (window == null) {
      log.warn(
          "The sink's task is down, and is started again when there are records: {}",
          judgement.failure().stackTrace());
    }
    startFailure = judgement;
    return judgement;
  }

  private void abandonWindow() {
    if (attempt != null) {
      replace();
    }
    window = null;
    resilience.endTrial();
  }

  private void replace() {
    if (task != null) {
      launcher.retire(task);
      restarts.incrementAndGet();
    }
    task = null;
    attempt = null;
    resilience.replaced();
  }

  /** The partitions that the sink has paused. */
  public Set<TopicPartition> paused() {
    if (task == null || task.context.paused.isEmpty()) {
      return Set.of();
    }
    Set<TopicPartition> paused = new HashSet<>(task.context.paused);
    paused.retainAll(assigned);
    return paused;
  }

  /** How soon the sink has asked to be called again since the last call, or {@code MAX_VALUE}. */
  public long timeoutMs() {
    return task == null ? Long.MAX_VALUE : task.context.takeTimeoutMs();
  }

  /** How many of the sink's tasks have been replaced. */
  public long restarts() {
    return restarts.get();
  }

  /** How many keys and values each format of a fallback converter has read. */
  public Map<String, Long> formatsRead() {
    return pipeline.formatsRead();
  }

  public void stop() {
    if (task != null) {
      task.stop();
      task = null;
    }
    launcher.close();
    pipeline.close();
  }
}
