package io.sidetrack.connect.delegate;

import io.sidetrack.connect.delivery.port.SinkAdapter;
import io.sidetrack.connect.delivery.port.SinkSubtask;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.profile.SinkProfile;
import io.sidetrack.connect.profile.SinkProfiles;
import io.sidetrack.connect.profile.UnwrappedConfig;
import io.sidetrack.connect.verdict.classifier.ErrorClassifier;
import io.sidetrack.connect.worker.PluginMetricsTracker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.apache.kafka.connect.sink.SinkTaskContext;
import org.jspecify.annotations.Nullable;

/**
 * Runs the user's converters, transforms and sink tasks for delivery. There is one set of
 * converters and transforms, and one {@link DelegateSubtask} for each of the sink's tasks that run
 * side by side. Every subtask opens all the partitions of Sidetrack's task.
 *
 * <p>One thread at a time may call this class, except for {@link #restarts} and {@link
 * #formatsRead}. This package calls that thread delivery's thread; it is the worker's poll thread,
 * except just after a resume.
 */
public final class DelegateSink implements SinkAdapter<SinkRecord> {
  /** How long {@link #stop} waits for tasks that never had records, and so cannot write. */
  private static final Duration UNUSED_TASK_WAIT = Duration.ofSeconds(2);

  private final DelegateSinkSettings settings;
  private final SinkTaskContext workerContext;
  private final String taskClassName;
  private final ErrorClassifier classifier;
  private final SinkProfile profile;
  private final RecordConversionChain conversionChain;
  private final JobWaiter waiter;
  private final List<DelegateSubtask> subtasks;

  /**
   * Loads the converters and transforms, and begins to start the first subtask.
   *
   * @throws org.apache.kafka.common.config.ConfigException if a plugin is missing or misconfigured
   */
  public DelegateSink(DelegateSinkSettings settings, SinkTaskContext context) {
    this.settings = settings;
    workerContext = context;
    DelegateConfig config = settings.config();
    taskClassName =
        config
            .pluginLoader()
            .findClass(TaskConfigs.DELEGATE_TASK_CLASS, configuredTaskClass(), SinkTask.class)
            .getName();
    classifier =
        new ErrorClassifier(settings.rules(), config.newSecretRedactor(), settings.includeValues());
    conversionChain = new RecordConversionChain(config, classifier, settings.inPlace());
    profile = SinkProfiles.forTask(taskClassName, new UnwrappedConfig(config.unwrappedConfig()));
    int count = TaskConfigs.subtaskCount(config.wrapperConfig());
    waiter = new JobWaiter(count > 1);
    subtasks = IntStream.range(0, count).mapToObj(index -> newSubtask(index, count)).toList();
    retryFirstStart();
  }

  private @Nullable String configuredTaskClass() {
    return settings.config().wrapperConfig().get(TaskConfigs.DELEGATE_TASK_CLASS);
  }

  private DelegateSubtask newSubtask(int index, int count) {
    DelegateConfig config = settings.config();
    PluginLoader pluginLoader = config.pluginLoader();
    Map<String, String> taskConfig = TaskConfigs.unpack(config, index);
    SinkReports reports = new SinkReports(profile, classifier, taskClassName);
    String threadPrefix =
        "sidetrack-%s-%d-sink-%s"
            .formatted(
                config.wrapperConfig().get("name"),
                TaskConfigs.taskId(config.wrapperConfig()),
                count > 1 ? index + "-" : "");
    CallDeadline.OfLifecycle deadlines = new CallDeadline.OfLifecycle(settings.lifecycleTimeout());
    AtomicLong serial = new AtomicLong();
    Supplier<DelegateTask> factory =
        () ->
            new DelegateTask(
                () ->
                    pluginLoader.newInstance(
                        TaskConfigs.DELEGATE_TASK_CLASS, configuredTaskClass(), SinkTask.class),
                new DelegateTaskContext(
                    taskConfig,
                    workerContext,
                    new PluginMetricsTracker(count > 1 ? index : null),
                    reports::add),
                new DelegateTaskThread(
                    threadPrefix + serial.incrementAndGet(), taskClassName, waiter::onJobEnded),
                deadlines);
    // While one subtask starts a new task, the others go on. Spare tasks would gain little there,
    // and would multiply the connections once more.
    boolean keepsSpare = count == 1 && profile.keepsSpareTask();
    TaskHealthTracker health = new TaskHealthTracker();
    return new DelegateSubtask(
        new DelegateTaskSupervisor(
            new DelegateTaskLauncher(factory),
            keepsSpare,
            waiter,
            classifier,
            taskClassName,
            reports,
            health),
        (task, batch) -> new PutAttempt(task, batch, reports, profile, classifier, taskClassName),
        reports,
        health,
        waiter,
        settings.startTimeout(),
        this::onWholeSinkDown);
  }

  /**
   * The connections of the other subtasks have probably died too. If they were kept, each would
   * fail its next batch after the outage, and begin another hold.
   */
  private void onWholeSinkDown() {
    subtasks.forEach(DelegateSubtask::discardIfIdle);
  }

  /** Adds the partitions to the assignment. Each subtask opens them before its next put. */
  public void open(Collection<TopicPartition> partitions) {
    subtasks.forEach(subtask -> subtask.open(partitions));
  }

  /**
   * Returns only when every subtask has closed the partitions, however long that takes. Their next
   * owner writes newer records, which a call that is still under way here could overwrite.
   */
  public void close(Collection<TopicPartition> partitions) {
    List<Runnable> waits = subtasks.stream().map(each -> each.beginClose(partitions)).toList();
    waits.forEach(Runnable::run);
  }

  /** Gives each subtask the empty put that it would get from the worker, unless one has a batch. */
  public void putEmptyIfIdle() {
    if (subtasks.stream().noneMatch(DelegateSubtask::hasBatch)) {
      subtasks.forEach(subtask -> subtask.supervisor.putEmpty());
    }
  }

  /**
   * Throws if the sink has shown that it keeps its own offsets. From then on the subtask that
   * noticed puts and confirms no batch, and the caller must fail the task.
   */
  public void throwIfSinkKeepsOwnOffsets() {
    for (DelegateSubtask subtask : subtasks) {
      OwnOffsetsException evidence = subtask.supervisor.ownOffsets();
      if (evidence != null) {
        throw evidence;
      }
    }
  }

  /** The other subtasks start only once the first has, so that one of them tries a dead target. */
  @Override
  public FirstStart pollFirstStart() {
    FirstStart start = subtasks.get(0).supervisor.pollFirstStart();
    if (start instanceof Started) {
      subtasks.forEach(subtask -> subtask.supervisor.startInBackground());
    }
    return start;
  }

  @Override
  public void retryFirstStart() {
    subtasks.get(0).supervisor.startInBackground();
  }

  @Override
  public List<? extends SinkSubtask<SinkRecord>> subtasks() {
    return subtasks;
  }

  @Override
  public void awaitAnyCall(long timeoutMs) {
    waiter.awaitAnyJob(timeoutMs);
  }

  @Override
  public Prepared<SinkRecord> convertAndTransform(RawRecord record) {
    return conversionChain.convertAndTransform(record);
  }

  @Override
  public Placement placementOf(RawRecord record) {
    return conversionChain.placementOf(record);
  }

  @Override
  public String sinkTopicOf(SinkRecord record) {
    return conversionChain.sinkTopicOf(record);
  }

  @Override
  public Operation operationOf(SinkRecord record) {
    return conversionChain.operationOf(record);
  }

  @Override
  public List<LateReport> takeLateReports() {
    List<LateReport> reports = new ArrayList<>();
    subtasks.forEach(subtask -> reports.addAll(subtask.takeLateReports()));
    return reports;
  }

  /** The partitions that any subtask has paused. */
  public Set<TopicPartition> pausedPartitions() {
    Set<TopicPartition> paused = new HashSet<>();
    for (DelegateSubtask subtask : subtasks) {
      DelegateTask task = subtask.supervisor.task();
      if (task != null) {
        task.context.paused.stream()
            .filter(subtask.supervisor.assigned()::contains)
            .forEach(paused::add);
      }
    }
    return paused;
  }

  /**
   * The shortest timeout that a subtask has set on its context since the last call of this method,
   * or {@code Long.MAX_VALUE} if none has set one.
   */
  public long takeRequestedTimeoutMs() {
    long timeoutMs = Long.MAX_VALUE;
    for (DelegateSubtask subtask : subtasks) {
      DelegateTask task = subtask.supervisor.task();
      timeoutMs = task == null ? timeoutMs : Math.min(timeoutMs, task.context.takeTimeoutMs());
    }
    return timeoutMs;
  }

  /** How many of the sink's tasks have been replaced. */
  public long restarts() {
    return subtasks.stream().mapToLong(subtask -> subtask.supervisor.restarts()).sum();
  }

  /** How many keys and values each format of a fallback converter has read. */
  public Map<String, Long> formatsRead() {
    return conversionChain.formatsRead();
  }

  /**
   * The subtasks stop side by side, because the worker gives a task only five seconds by default.
   */
  public void stop() {
    long deadlineNanos = System.nanoTime() + UNUSED_TASK_WAIT.toNanos();
    subtasks.forEach(subtask -> subtask.supervisor.beginStop());
    subtasks.forEach(subtask -> subtask.supervisor.awaitStop(deadlineNanos));
    conversionChain.close();
  }
}
