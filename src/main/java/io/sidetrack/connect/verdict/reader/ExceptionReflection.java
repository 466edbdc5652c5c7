package io.sidetrack.connect.verdict.reader;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Reads exceptions, and the objects that they hold, by reflection. Sidetrack cannot link to their
 * classes, because those are in other plugins' class loaders.
 */
public final class ExceptionReflection {
  private static final ClassValue<List<String>> CLASS_NAMES =
      new ClassValue<>() {
        @Override
        protected List<String> computeValue(Class<?> type) {
          List<String> names = new ArrayList<>();
          for (Class<?> c = type; c != null && c != Object.class; c = c.getSuperclass()) {
            // getSimpleName would load the enclosing class, which a shaded jar may lack.
            String name = c.getName();
            names.add(name.substring(Math.max(name.lastIndexOf('.'), name.lastIndexOf('$')) + 1));
          }
          return List.copyOf(names);
        }
      };

  private static final ClassValue<Map<String, Method>> GETTERS =
      new ClassValue<>() {
        @Override
        protected Map<String, Method> computeValue(Class<?> type) {
          Map<String, Method> getters = new HashMap<>();
          try {
            for (Method method : type.getMethods()) {
              if (method.getParameterCount() == 0) {
                getters.put(method.getName(), method);
              }
            }
          } catch (LinkageError optionalDependencyAbsent) {
            return Map.of();
          }
          return getters;
        }
      };

  private ExceptionReflection() {}

  /** The simple names of the exception's class and then of its superclasses. */
  public static List<String> classNames(Throwable error) {
    return CLASS_NAMES.get(error.getClass());
  }

  /** The simple name of the exception's own class. */
  public static String className(Throwable error) {
    return classNames(error).get(0);
  }

  /** What a public getter returns, or null if the object is null, has no such getter, or throws. */
  static @Nullable Object callGetter(@Nullable Object object, String getter) {
    Method method = object == null ? null : GETTERS.get(object.getClass()).get(getter);
    try {
      return method == null ? null : method.invoke(object);
    } catch (ReflectiveOperationException e) {
      return null;
    }
  }
}
