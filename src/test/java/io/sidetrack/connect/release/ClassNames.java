package io.sidetrack.connect.release;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.connect.connector.Connector;
import org.apache.kafka.connect.sink.SinkConnector;
import org.apache.kafka.connect.source.SourceConnector;
import org.apache.kafka.connect.storage.Converter;
import org.apache.kafka.connect.transforms.Transformation;

/** The classes that configs, workers, scripts and dead letters refer to by name. */
final class ClassNames {
  /** The exceptions that can reach a failure's text or a rule's {@code error.classes}. */
  private static final Set<String> VISIBLE_EXCEPTIONS =
      Set.of(
          "ExpressionException",
          "FormatException",
          "NewerFormatException",
          "RegistryUnavailableException",
          "RewindException",
          "RuleViolationException",
          "SettingException",
          "UndecodableException");

  /** These are called by name, from a script or from another class loader. */
  private static final Set<String> METHODS_CALLED_BY_NAME = Set.of("code", "formatsRead", "main");

  private ClassNames() {}

  static List<String> describe() throws Exception {
    List<String> lines = new ArrayList<>();
    for (Class<?> kind :
        List.of(
            SinkConnector.class, SourceConnector.class, Converter.class, Transformation.class)) {
      for (Object plugin : MainClasses.plugins(kind)) {
        String name = plugin.getClass().getName();
        lines.add(name + " is a " + kind.getSimpleName());
        if (plugin instanceof Connector connector) {
          lines.add(name + " has the task " + connector.taskClass().getName());
        }
        addMethods(plugin.getClass(), lines);
      }
    }
    for (Class<?> type : MainClasses.all()) {
      if (VISIBLE_EXCEPTIONS.contains(type.getSimpleName())) {
        addSuperclasses(type, lines);
        addMethods(type, lines);
      } else if (type.getSimpleName().equals("Main")) {
        addMethods(type, lines);
      }
    }
    return lines;
  }

  /** The full names of the exceptions that a dead letter or a failed task's status can show. */
  static List<String> describeExceptions() throws Exception {
    return MainClasses.all().stream()
        .filter(KafkaException.class::isAssignableFrom)
        .map(Class::getName)
        .toList();
  }

  /** A rule's {@code error.classes} has the simple names of an exception and its superclasses. */
  private static void addSuperclasses(Class<?> exception, List<String> lines) {
    String name = exception.getPackageName() + "." + exception.getSimpleName();
    for (Class<?> c = exception.getSuperclass(); c != Exception.class; c = c.getSuperclass()) {
      lines.add(name + " extends " + c.getSimpleName());
    }
  }

  private static void addMethods(Class<?> type, List<String> lines) {
    for (Method method : type.getMethods()) {
      if (METHODS_CALLED_BY_NAME.contains(method.getName())) {
        lines.add(type.getName() + " has the method " + method.getName());
      }
    }
  }
}
