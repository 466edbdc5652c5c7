package io.sidetrack.connect.delegate;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.transforms.Transformation;
import org.apache.kafka.connect.transforms.predicates.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Loads the {@code transforms} and {@code predicates} under one config prefix, and applies them to
 * records as the worker would.
 */
public final class TransformChain<R extends ConnectRecord<R>> implements AutoCloseable {
  private final List<Step<R>> steps = new ArrayList<>();
  private final List<Object> toClose = new ArrayList<>();

  /** One transform, and the optional predicate that selects the records that it applies to. */
  record Step<R extends ConnectRecord<R>>(
      Transformation<R> transform, @Nullable Predicate<R> predicate, boolean negate) {

    boolean appliesTo(R record) {
      if (predicate == null) {
        return true;
      }
      ClassLoader previous = PluginLoader.switchContextClassLoader(predicate.getClass());
      try {
        return predicate.test(record) != negate;
      } finally {
        PluginLoader.restoreContextClassLoader(previous);
      }
    }

    @Nullable R apply(R record) {
      ClassLoader previous = PluginLoader.switchContextClassLoader(transform.getClass());
      try {
        return transform.apply(record);
      } finally {
        PluginLoader.restoreContextClassLoader(previous);
      }
    }
  }

  /**
   * Loads and configures the transforms that {@code <prefix>transforms} lists.
   *
   * @param prefix such as {@code delegate.}
   * @throws org.apache.kafka.common.config.ConfigException if a setting is wrong, naming its key
   */
  public TransformChain(Map<String, String> config, String prefix, PluginLoader pluginLoader) {
    PrefixedConfig root = new PrefixedConfig(config, prefix);
    List<String> aliases = root.getList("transforms");
    if (new HashSet<>(aliases).size() < aliases.size()) {
      throw new SettingException(root.fullKey("transforms"), "list each name once");
    }
    try {
      aliases.forEach(
          alias -> steps.add(loadStep(root, root.nested("transforms." + alias), pluginLoader)));
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  @SuppressWarnings("unchecked") // Transforms and predicates take any kind of record.
  private Step<R> loadStep(PrefixedConfig root, PrefixedConfig step, PluginLoader pluginLoader) {
    Transformation<R> transform =
        pluginLoader.newInstance(step.fullKey("type"), step.get("type"), Transformation.class);
    toClose.add(transform);
    Map<String, String> settings = step.withoutPrefix();
    settings.keySet().removeAll(List.of("predicate", "negate"));
    PluginConfigurer.configure(
        step.fullKey("type"),
        step,
        transform,
        transform::config,
        () -> transform.configure(settings));

    String alias = step.get("predicate");
    if (alias == null) {
      if (step.get("negate") != null) {
        throw new SettingException(
            step.fullKey("negate"), "remove it, or set " + step.fullKey("predicate"));
      }
      return new Step<>(transform, null, false);
    }
    if (!root.getList("predicates").contains(alias)) {
      throw new SettingException(
          step.fullKey("predicate"), "add " + alias + " to " + root.fullKey("predicates"));
    }
    PrefixedConfig predicateKeys = root.nested("predicates." + alias);
    Predicate<R> predicate =
        pluginLoader.newInstance(
            predicateKeys.fullKey("type"), predicateKeys.get("type"), Predicate.class);
    toClose.add(predicate);
    PluginConfigurer.configure(
        predicateKeys.fullKey("type"),
        predicateKeys,
        predicate,
        predicate::config,
        () -> predicate.configure(predicateKeys.withoutPrefix()));
    return new Step<>(transform, predicate, parseNegate(step));
  }

  private static boolean parseNegate(PrefixedConfig step) {
    String negate = step.get("negate");
    if (negate != null && !negate.matches("(?i)true|false")) {
      throw new SettingException(step.fullKey("negate"), "give true or false");
    }
    return Boolean.parseBoolean(negate);
  }

  /** The transformed record, or null if a transform dropped it. Throws what a transform throws. */
  public @Nullable R apply(R record) {
    R current = record;
    for (Step<R> step : steps) {
      if (current != null && step.appliesTo(current)) {
        current = step.apply(current);
      }
    }
    return current;
  }

  public boolean isEmpty() {
    return steps.isEmpty();
  }

  List<Step<R>> steps() {
    return steps;
  }

  @Override
  public void close() {
    toClose.forEach(PluginLoader::closeQuietly);
    toClose.clear();
  }
}
