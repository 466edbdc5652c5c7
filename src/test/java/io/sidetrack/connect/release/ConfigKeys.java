package io.sidetrack.connect.release;

import io.sidetrack.connect.notify.NotifyConfig;
import io.sidetrack.connect.sinkconfig.SidetrackSinkConfig;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.sink.SinkConnector;
import org.apache.kafka.connect.source.SourceConnector;
import org.apache.kafka.connect.storage.Converter;
import org.apache.kafka.connect.transforms.Transformation;

/** Every plugin's config keys, each with its type and default. */
final class ConfigKeys {
  private ConfigKeys() {}

  static List<String> describe() throws ReflectiveOperationException {
    Map<Object, ConfigDef> plugins = new LinkedHashMap<>();
    MainClasses.plugins(SinkConnector.class).forEach(p -> plugins.put(p, p.config()));
    MainClasses.plugins(SourceConnector.class).forEach(p -> plugins.put(p, p.config()));
    MainClasses.plugins(Converter.class).forEach(p -> plugins.put(p, p.config()));
    MainClasses.plugins(Transformation.class).forEach(p -> plugins.put(p, p.config()));

    List<String> lines = new ArrayList<>();
    plugins.forEach(
        (plugin, keys) -> add(plugin.getClass().getName().replaceFirst(".*\\.", ""), keys, lines));
    add("SidetrackSinkConnector", withNamed(SidetrackSinkConfig.class, "sidetrack.rules"), lines);
    add("NotifySinkConnector", withNamed(NotifyConfig.class, "routes"), lines);
    return lines;
  }

  /** The keys of a rule or a route are defined only once a config lists its name. */
  private static ConfigDef withNamed(Class<?> config, String listKey)
      throws ReflectiveOperationException {
    Method definitionFor = config.getDeclaredMethod("definitionFor", Map.class);
    definitionFor.setAccessible(true);
    return (ConfigDef) definitionFor.invoke(null, Map.of(listKey, "NAME"));
  }

  private static void add(String plugin, ConfigDef keys, List<String> lines) {
    for (ConfigDef.ConfigKey key : keys.configKeys().values()) {
      lines.add(plugin + " " + key.name + " " + key.type + " " + defaultOf(key));
    }
  }

  private static String defaultOf(ConfigDef.ConfigKey key) {
    if (!key.hasDefault()) {
      return "required";
    }
    return key.defaultValue == null
        ? "default=null"
        : "default=\"" + ConfigDef.convertToString(key.defaultValue, key.type) + '"';
  }
}
