package io.sidetrack.connect.delegate;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.transforms.Transformation;
import org.apache.kafka.connect.transforms.predicates.Predicate;
import org.jspecify.annotations.Nullable;

/** {@code transforms} and {@code predicates}, read and run as the worker would. */
public final class TransformChain<R extends ConnectRecord<R>> implements AutoCloseable {
  private final List<Step<R>> steps = new ArrayList<>();
  private final List<Object> opened = new ArrayList<>();

  /** One transform, and the predicate that guards it. */
  record Step<R extends ConnectRecord<R>>(
      Transformation<R> transform, @Nullable Predicate<R> predicate, boolean negate) {

    boolean appliesTo(R record) {
      if (predicate == null) {
        return true;
      }
      ClassLoader before = Plugins.enter(predicate.getClass());
      try {
        return predicate.test(record) != negate;
      } finally {
        Plugins.leave(before);
      }
    }

    @Nullable R apply(R record) {
      ClassLoader before = Plugins.enter(transform.getClass());
      try {
        return transform.apply(record);
      } finally {
        Plugins.leave(before);
      }
    }
  }

  /**
   * Loads and configures what {@code <prefix>transforms} lists.
   *
   * @param prefix such as {@code delegate.}
   * @throws org.apache.kafka.common.config.ConfigException with the key that is at fault
   */
  public TransformChain(Map<String, String> config, String prefix, Plugins plugins) {
    Section root = new Section(config, prefix);
    List<String> aliases = root.list("transforms");
    if (new HashSet<>(aliases).size() < aliases.size()) {
      throw new SettingException(root.key("transforms"), "list each name once");
    }
    try {
      aliases.forEach(alias -> steps.add(load(root, root.below("transforms." + alias), plugins)));
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  @SuppressWarnings("unchecked") // Transforms and predicates take any kind of record.
  private Step<R> load(Section root, Section step, Plugins plugins) {
    Transformation<R> transform =
        plugins.create(step.key("type"), step.get("type"), Transformation.class);
    opened.add(transform);
    Map<String, String> settings = step.settings();
    settings.keySet().removeAll(List.of("predicate", "negate"));
    Configuring.run(
        step.key("type"), step, transform, transform::config, () -> transform.configure(settings));

    String alias = step.get("predicate");
    if (alias == null) {
      if (step.get("negate") != null) {
        throw new SettingException(
            step.key("negate"), "remove it, or set " + step.key("predicate"));
      }
      return new Step<>(transform, null, false);
    }
    if (!root.list("predicates").contains(alias)) {
      throw new SettingException(
          step.key("predicate"), "add " + alias + " to " + root.key("predicates"));
    }
    Section guard = root.below("predicates." + alias);
    Predicate<R> predicate = plugins.create(guard.key("type"), guard.get("type"), Predicate.class);
    opened.add(predicate);
    Configuring.run(
        guard.key("type"),
        guard,
        predicate,
        predicate::config,
        () -> predicate.configure(guard.settings()));
    return new Step<>(transform, predicate, negates(step));
  }

  private static boolean negates(Section step) {
    String negate = step.get("negate");
    if (negate != null && !negate.matches("(?i)true|false")) {
      throw new SettingException(step.key("negate"), "give true or false");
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
    opened.forEach(Plugins::close);
    opened.clear();
  }
}
