package io.sidetrack.connect.delegate;

import io.sidetrack.connect.util.Cleanup;
import io.sidetrack.connect.util.Instances;
import io.sidetrack.connect.worker.WorkerQuirks;
import java.util.List;
import java.util.function.Supplier;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/**
 * Finds the worker's other plugins. A plugin's class loader passes a name that it lacks to the
 * worker, which knows every installed plugin by its class name and its aliases.
 */
public final class PluginLoader {
  private static final ClassLoader SIDETRACK_CLASS_LOADER = PluginLoader.class.getClassLoader();

  /** Everything that is installed on this worker. */
  public static final PluginLoader INSTALLED = new PluginLoader(List.of(SIDETRACK_CLASS_LOADER));

  private final List<ClassLoader> loaders;

  private PluginLoader(List<ClassLoader> loaders) {
    this.loaders = loaders;
  }

  /** Looks in this connector's own folder first, as the worker would. */
  static PluginLoader forConnector(Class<?> connector) {
    return new PluginLoader(List.of(connector.getClassLoader(), SIDETRACK_CLASS_LOADER));
  }

  /**
   * The class that a setting names.
   *
   * @throws ConfigException under {@code key}, if it is unset, not installed or of another kind
   */
  public <T> Class<? extends T> findClass(String key, @Nullable String name, Class<T> kind) {
    if (name == null || name.isBlank()) {
      throw new SettingException(key, "give the class of a " + kind.getSimpleName());
    }
    for (ClassLoader loader : loaders) {
      Class<?> found = WorkerQuirks.loadInstalledPlugin(loader, name.strip());
      if (found != null && kind.isAssignableFrom(found)) {
        return found.asSubclass(kind);
      } else if (found != null) {
        throw new SettingException(key, name.strip() + " is not a " + kind.getSimpleName());
      }
    }
    throw new SettingException(
        key,
        name.strip()
            + " is not installed on this worker. Check the name against GET"
            + " /connector-plugins?connectorsOnly=false, or add the plugin to plugin.path and"
            + " restart the worker. With plugin.discovery=service_load, a plugin that has no"
            + " ServiceLoader manifest is not found");
  }

  /** A new, unconfigured instance of the class that {@link #findClass} finds. */
  public <T> T newInstance(String key, @Nullable String name, Class<T> kind) {
    Class<? extends T> type = findClass(key, name, kind);
    return callWithClassLoaderOfClass(type, () -> Instances.create(type));
  }

  /** Calls into a plugin with its own loader as the thread's context class loader. */
  public static <T extends @Nullable Object> T callWithClassLoaderOf(
      Object plugin, Supplier<T> call) {
    return callWithClassLoaderOfClass(plugin.getClass(), call);
  }

  /** Like {@link #callWithClassLoaderOf}, with no result. */
  public static void runWithClassLoaderOf(Object plugin, Runnable call) {
    ClassLoader before = switchContextClassLoader(plugin.getClass());
    try {
      call.run();
    } finally {
      restoreContextClassLoader(before);
    }
  }

  /** Closes a plugin that can be closed, and only logs a failure. */
  static void closeQuietly(Object plugin) {
    if (plugin instanceof AutoCloseable closeable) {
      runWithClassLoaderOf(
          plugin, () -> Cleanup.closeQuietly(closeable, plugin.getClass().getName()));
    }
  }

  private static <T extends @Nullable Object> T callWithClassLoaderOfClass(
      Class<?> plugin, Supplier<T> call) {
    ClassLoader before = switchContextClassLoader(plugin);
    try {
      return call.get();
    } finally {
      restoreContextClassLoader(before);
    }
  }

  /** For calls on every record, which should allocate no lambda. Returns what to leave with. */
  static ClassLoader switchContextClassLoader(Class<?> plugin) {
    Thread thread = Thread.currentThread();
    ClassLoader before = thread.getContextClassLoader();
    thread.setContextClassLoader(plugin.getClassLoader());
    return before;
  }

  static void restoreContextClassLoader(ClassLoader before) {
    Thread.currentThread().setContextClassLoader(before);
  }

  /** Throws an error that says the JVM is in trouble, for which no record or sink is to blame. */
  static void rethrowIfFatal(Throwable error) {
    if (error instanceof VirtualMachineError fatal && !(error instanceof StackOverflowError)) {
      throw fatal;
    }
  }
}
