package io.sidetrack.connect.util;

import org.apache.kafka.common.KafkaException;

/** Creates the plugins that a config names by class. */
public final class Instances {
  private Instances() {}

  /**
   * Calls the constructor that takes no arguments.
   *
   * @throws KafkaException if there is none, or if it fails
   */
  public static <T> T create(Class<T> type) {
    try {
      return type.getDeclaredConstructor().newInstance();
    } catch (NoSuchMethodException e) {
      throw new KafkaException(
          "Could not find a public no-argument constructor for " + type.getName(), e);
    } catch (ReflectiveOperationException | RuntimeException e) {
      throw new KafkaException("Could not instantiate class " + type.getName(), e);
    }
  }
}
