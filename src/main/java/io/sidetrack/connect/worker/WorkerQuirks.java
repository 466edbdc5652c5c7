package io.sidetrack.connect.worker;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigValue;
import org.apache.kafka.connect.sink.SinkTaskContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The work-arounds for what the Connect worker does, or lacks, beyond what its API documents.
 *
 * <p>Sidetrack supports workers 3.6 to 4.4. Each member says what the worker does, which versions
 * need the work-around, and when it can be removed. "All supported workers" means that 3.6.2, 3.9.1
 * and 4.4.0 were checked, which are the versions that {@code WorkerMatrixIT} runs. Run that test on
 * a new worker version before you call the version supported.
 *
 * <p>These quirks shape the logic of another class, and are handled there:
 *
 * <ul>
 *   <li>Under the {@code consumer} group protocol, worker 4.4.0 fails a task that gives up a
 *       partition just after the worker has skipped a commit because no offset had changed. {@code
 *       PartitionOwnership} gives every commit different metadata, so that none is skipped.
 *   <li>The worker forgets the task's timeout when it resumes a paused connector. {@link
 *       ResumeWatcher} keeps the task's timers going until the worker calls it again.
 *   <li>The worker calls {@code open} from inside the consumer's poll, where a stop cannot
 *       interrupt it. {@code SidetrackSinkTask.open} therefore only pauses the new partitions, and
 *       {@code DeliveryEngine} loads their cases during later calls of {@code put}.
 *   <li>{@code SinkTaskContext.offset} overwrites the last committed offset, and a commit can run
 *       before the rewind, which loses records. The worker's context is not thread-safe either.
 *       {@code DelegateTaskContext} keeps the sink's calls away from the worker's context.
 *   <li>The REST API hides a config provider's secret in a task config only under the key that the
 *       secret came from. {@code TaskConfigs} never copies a value to another key.
 *   <li>A plugin cannot see the worker's default converters, bootstrap servers or credentials.
 *       {@code SinkConfigKeys} and the connectors' validation require them in the connector config.
 *   <li>Under {@code errors.tolerance=all}, the worker drops a source record that Kafka refuses.
 *       {@code ReprocessorValidation} rejects that setting.
 *   <li>The worker starts a task's replacement without waiting for a slow stop. {@code
 *       RegisteredMBean} lets the newer task take over the MBean's name.
 *   <li>The worker supplies Kafka's classes, and may move those that are not public API. The {@code
 *       util} package has Sidetrack's own versions of the few that it needs.
 * </ul>
 */
public final class WorkerQuirks {
  private static final Logger log = LoggerFactory.getLogger(WorkerQuirks.class);

  /**
   * A partition that cannot exist, because a topic's name cannot contain a space. {@link
   * #isConnectorRunning} tries to resume it, and sees whether the consumer objects.
   */
  private static final TopicPartition NEVER_ASSIGNED = new TopicPartition("sidetrack probe", 0);

  private WorkerQuirks() {}

  /**
   * Whether the connector is running, and not PAUSED. Call it on the poll thread.
   *
   * <p>The worker goes on calling {@code put} with no records while the connector is paused, and no
   * API tells the task so. But the worker passes {@code resume} on to its consumer only while the
   * connector runs, and the consumer throws for a partition that it was not assigned. That
   * exception therefore means "running".
   *
   * <p>All supported workers need this. It can go when {@code SinkTaskContext} tells the state.
   */
  public static boolean isConnectorRunning(SinkTaskContext context) {
    try {
      context.resume(NEVER_ASSIGNED);
      return false;
    } catch (RuntimeException refusedByConsumer) {
      return true;
    }
  }

  /**
   * Limits how long the worker's next poll may wait for records, and so how soon {@code put} is
   * called again. A task that keeps timers must call this before every poll.
   *
   * <p>The worker clears the timeout as it begins a poll. A poll with no timeout lasts until the
   * next offset commit, which is up to {@code offset.flush.interval.ms} (a minute by default) away.
   *
   * <p>All supported workers need this. It can go when a timeout stays in force until it is
   * changed.
   */
  public static void setTimeoutOfNextPoll(SinkTaskContext context, long timeoutMs) {
    context.timeout(timeoutMs);
  }

  /**
   * Loads the class of any installed plugin by its name or alias, or returns null if there is none.
   *
   * <p>No API lets a plugin look up another plugin. But a plugin's class loader passes a name that
   * it lacks on to the worker's class loader, which knows every installed plugin by its class name
   * and its aliases. {@code ConverterPluginFormat} relies on the same behaviour.
   *
   * <p>All supported workers need this. It can go when Connect's API offers the look-up.
   *
   * @param pluginClassLoader the class loader of any plugin, such as Sidetrack's own
   */
  public static @Nullable Class<?> loadInstalledPlugin(
      ClassLoader pluginClassLoader, String nameOrAlias) {
    try {
      return pluginClassLoader.loadClass(nameOrAlias);
    } catch (ClassNotFoundException | NoClassDefFoundError e) {
      return null;
    }
  }

  /**
   * An entry for the result of {@code Connector.validate} that leaves out the setting's value.
   *
   * <p>The worker resolves config providers' references before it calls {@code validate}, and sends
   * the values in the result to the REST client. A value could therefore reveal a secret.
   *
   * <p>All supported workers need this. It can go when the worker puts the references back.
   */
  public static ConfigValue validationResultWithoutValue(String key) {
    return new ConfigValue(key);
  }

  /**
   * A context for the sink's task that also has {@code pluginMetrics()}, if the worker has that
   * method. The call goes to {@code workerContext}, and every other call to {@code ownContext}.
   *
   * <p>Workers from 4.1 on add the method to {@code SinkTaskContext}. Sidetrack is compiled against
   * an older API, so none of its classes can implement the method. A dynamic proxy can, because it
   * implements the interface as the running worker defines it.
   *
   * <p>The proxy can go when 4.1 is the oldest supported worker.
   *
   * @param tracker records the metrics and sensors that the task adds
   */
  public static SinkTaskContext withPluginMetrics(
      SinkTaskContext ownContext, SinkTaskContext workerContext, PluginMetricsTracker tracker) {
    return newProxy(
        SinkTaskContext.class,
        (proxy, method, arguments) ->
            method.getName().equals("pluginMetrics")
                ? tracker.wrapInTrackingProxy(
                    method.getReturnType(), forward(workerContext, method, arguments))
                : forward(ownContext, method, arguments));
  }

  static <T> T newProxy(Class<T> type, InvocationHandler handler) {
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
  }

  /** Calls the method on the target, and throws what the method throws, unwrapped. */
  static @Nullable Object forward(Object target, Method method, Object @Nullable [] arguments)
      throws Throwable {
    try {
      return method.invoke(target, arguments);
    } catch (InvocationTargetException e) {
      throw e.getTargetException();
    }
  }

  /**
   * Carries an exception from {@code preCommit}, or from the work of a {@link ResumeWatcher}, to
   * the next {@code put}.
   *
   * <p>The worker does not fail a task whose {@code preCommit} throws. It rewinds the consumer to
   * the last committed offsets and goes on. An exception from {@code put} does fail the task.
   *
   * <p>All supported workers need this. It can go when {@code preCommit} has a way to fail a task.
   */
  public static final class PreCommitGuard {
    private @Nullable RuntimeException failure;

    /** Runs work outside {@code put}, and keeps any exception for {@link #throwIfAny}. */
    public void run(Runnable preCommit) {
      try {
        preCommit.run();
      } catch (RuntimeException e) {
        log.debug(
            "Work outside put failed with {}, so the next put fails the task",
            e.getClass().getName());
        failure = e;
      }
    }

    public boolean hasFailed() {
      return failure != null;
    }

    /** Throws the exception of earlier work. Call it first in {@code put}. */
    public void throwIfAny() {
      if (failure != null) {
        throw failure;
      }
    }
  }
}
