package io.sidetrack.connect.delegate;

import io.sidetrack.connect.util.Cleanup;
import io.sidetrack.connect.util.Instances;
import java.util.List;
import java.util.function.Supplier;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/**
 * Finds the worker's other plugins. A plugin's class loader passes a name that it lacks to the
 * worker, which knows every installed plugin by its class name and its aliases.
 */
public final class Plugins {
  private static final ClassLoader OURS = Plugins.class.getClassLoader();

  /** Everything that is installed on this worker. */
  public static final Plugins INSTALLED = new Plugins(List.of(OURS));

  private final List<ClassLoader> loaders;

  private Plugins(List<ClassLoader> loaders) {
    this.loaders = loaders;
  }

  /** Looks in this connector's own folder first, as the worker would. */
  static Plugins beside(Class<?> connector) {
    return new Plugins(List.of(connector.getClassLoader(), OURS));
  }

  /**
   * The class that a setting names.
   *
   * @throws ConfigException under {@code key}, if it is unset, not installed or of another kind
   */
  public <T> Class<? extends T> find(String key, @Nullable String name, Class<T> kind) {
    if (name == null || name.isBlank()) {
      throw new SettingException(key, "give the class of a " + kind.getSimpleName());
    }
    for (ClassLoader loader : loaders) {
      Class<?> found = load(loader, name.strip());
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

  /** A new, unconfigured instance of the class that {@link #find} finds. */
  public <T> T create(String key, @Nullable String name, Class<T> kind) {
    Class<? extends T> type = find(key, name, kind);
    return within(type, () -> Instances.create(type));
  }

  private static @Nullable Class<?> load(ClassLoader loader, String name) {
    try {
      return loader.loadClass(name);
    } catch (ClassNotFoundException | NoClassDefFoundError e) {
      return null;
    }
  }

  /** Calls into a plugin with its own loader as the thread's context class loader. */
  public static <T extends @Nullable Object> T call(Object plugin, Supplier<T> call) {
    return within(plugin.getClass(), call);
  }

  /** Like {@link #call}, with no result. */
  public static void run(Object plugin, Runnable call) {
    ClassLoader before = enter(plugin.getClass());
    try {
      call.run();
    } finally {
      leave(before);
    }
  }

  /** Closes a plugin that can be closed, and only logs a failure. */
  static void close(Object plugin) {
    if (plugin instanceof AutoCloseable closeable) {
      run(plugin, () -> Cleanup.closeQuietly(closeable, plugin.getClass().getName()));
    }
  }

  private static <T extends @Nullable Object> T within(Class<?> plugin, Supplier<T> call) {
    ClassLoader before = enter(plugin);
    try {
      return call.get();
    } finally {
      leave(before);
    }
  }

  /** For calls on every record, which should allocate no lambda. Returns what to leave with. */
  static ClassLoader enter(Class<?> plugin) {
    Thread thread = Thread.currentThread();
    ClassLoader before = thread.getContextClassLoader();
    thread.setContextClassLoader(plugin.getClassLoader());
    return before;
  }

  static void leave(ClassLoader before) {
    Thread.currentThread().setContextClassLoader(before);
  }

  /** Throws an error that says the JVM is in trouble, for which no record or sink is to blame. */
  static void rethrowIfFatal(Throwable error) {
    if (error instanceof VirtualMachineError fatal && !(error instanceof StackOverflowError)) {
      throw fatal;
    }
  }
}
