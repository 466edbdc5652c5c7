package io.sidetrack.connect.delegate;

import io.sidetrack.connect.util.Cleanup;
import io.sidetrack.connect.util.Instances;
import io.sidetrack.connect.worker.WorkerQuirks;
import java.util.List;
import java.util.function.Supplier;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/**
 * Finds and instantiates the other plugins that are installed on the worker, by class name or
 * alias.
 *
 * <p>Its static methods call a plugin with the plugin's own class loader as the thread's context
 * class loader. The worker does the same, and plugins rely on it, so every call into a plugin must
 * go through them.
 */
public final class PluginLoader {
  private static final ClassLoader SIDETRACK_CLASS_LOADER = PluginLoader.class.getClassLoader();

  /** Finds any plugin that is installed on this worker. */
  public static final PluginLoader INSTALLED = new PluginLoader(List.of(SIDETRACK_CLASS_LOADER));

  private final List<ClassLoader> loaders;

  private PluginLoader(List<ClassLoader> loaders) {
    this.loaders = loaders;
  }

  /** A loader that looks in the connector's own plugin folder first, as the worker would. */
  static PluginLoader forConnector(Class<?> connector) {
    return new PluginLoader(List.of(connector.getClassLoader(), SIDETRACK_CLASS_LOADER));
  }

  /**
   * Finds the class that the setting {@code key} names.
   *
   * @throws ConfigException if the name is unset, or the class is not installed or is not a {@code
   *     kind}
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
    ClassLoader previous = switchContextClassLoader(plugin.getClass());
    try {
      call.run();
    } finally {
      restoreContextClassLoader(previous);
    }
  }

  /** Closes the plugin if it is {@link AutoCloseable}. A failure is logged, and not thrown. */
  static void closeQuietly(Object plugin) {
    if (plugin instanceof AutoCloseable closeable) {
      runWithClassLoaderOf(
          plugin, () -> Cleanup.closeQuietly(closeable, plugin.getClass().getName()));
    }
  }

  private static <T extends @Nullable Object> T callWithClassLoaderOfClass(
      Class<?> plugin, Supplier<T> call) {
    ClassLoader previous = switchContextClassLoader(plugin);
    try {
      return call.get();
    } finally {
      restoreContextClassLoader(previous);
    }
  }

  /**
   * Makes the plugin's class loader the context class loader, and returns the previous one for
   * {@link #restoreContextClassLoader}. Calls that are made for every record use this pair, which
   * allocates no lambda.
   */
  static ClassLoader switchContextClassLoader(Class<?> plugin) {
    Thread thread = Thread.currentThread();
    ClassLoader previous = thread.getContextClassLoader();
    thread.setContextClassLoader(plugin.getClassLoader());
    return previous;
  }

  static void restoreContextClassLoader(ClassLoader previous) {
    Thread.currentThread().setContextClassLoader(previous);
  }

  /**
   * Rethrows an error that means the JVM itself is failing, such as {@link OutOfMemoryError}, so
   * that it is not treated as a bad record or an outage. A stack overflow is not rethrown, because
   * one deeply nested record can cause it.
   */
  static void rethrowIfFatal(Throwable error) {
    if (error instanceof VirtualMachineError fatal && !(error instanceof StackOverflowError)) {
      throw fatal;
    }
  }
}
