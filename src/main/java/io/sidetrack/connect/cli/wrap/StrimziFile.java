package io.sidetrack.connect.cli.wrap;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.DumperOptions;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.Tag;

/** A Strimzi KafkaConnector. The file's other resources are written back with it. */
final class StrimziFile implements ConnectorFile {
  /** Strimzi keeps these in fields of their own, and refuses them in {@code spec.config}. */
  private static final List<String> FIELDS =
      List.of(Keys.NAME, Keys.CONNECTOR_CLASS, Keys.TASKS_MAX, Keys.CONNECTOR_VERSION);

  private final Resources resources;
  private final MappingNode resource;
  private final @Nullable Node originalSettings;
  private final Map<String, String> config = new LinkedHashMap<>();

  StrimziFile(Resources resources, @Nullable String name) {
    this.resources = resources;
    resource = resources.findResource("KafkaConnector", name);
    originalSettings = Resources.nodeAt(resource, "spec", "config");
    readField(Keys.NAME, "metadata", "name");
    readField(Keys.CONNECTOR_CLASS, "spec", "class");
    readField(Keys.TASKS_MAX, "spec", "tasksMax");
    readField(Keys.CONNECTOR_VERSION, "spec", "version");
    resources.specConfig(resource).forEach(config::putIfAbsent);
  }

  private void readField(String key, String... path) {
    String value = Resources.textAt(resource, path);
    if (!value.isEmpty()) {
      config.put(key, value);
    }
  }

  String apiVersion() {
    return Resources.textAt(resource, "apiVersion");
  }

  @Override
  public Map<String, String> config() {
    return config;
  }

  @Override
  public String renderWith(Map<String, String> changed) {
    if (!(Resources.nodeAt(resource, "spec") instanceof MappingNode spec)) {
      throw new IllegalStateException("A resource that names a class has a spec");
    }
    Resources.put(spec, "class", Resources.stringNode(Keys.value(changed, Keys.CONNECTOR_CLASS)));
    writeField(spec, "tasksMax", Tag.INT, Keys.value(changed, Keys.TASKS_MAX));
    writeField(spec, "version", Tag.STR, Keys.value(changed, Keys.CONNECTOR_VERSION));
    List<NodeTuple> settings = new ArrayList<>();
    changed.forEach(
        (key, value) -> {
          if (!FIELDS.contains(key)) {
            settings.add(settingNode(key, value));
          }
        });
    Resources.put(
        spec, "config", new MappingNode(Tag.MAP, settings, DumperOptions.FlowStyle.BLOCK));
    removeServerManagedFields();
    return resources.write();
  }

  private static void writeField(MappingNode spec, String field, Tag type, String value) {
    if (value.isEmpty()) {
      Resources.remove(spec, field);
    } else if (!value.equals(Resources.textAt(spec, field))) {
      Node node = Resources.stringNode(value);
      node.setTag(type);
      Resources.put(spec, field, node);
    }
  }

  private NodeTuple settingNode(String key, String value) {
    ScalarNode name = Resources.stringNode(key);
    String formerKey = Keys.originalKey(config, key, value);
    NodeTuple former = formerKey == null ? null : Resources.entry(originalSettings, formerKey);
    if (former == null) {
      return new NodeTuple(name, Resources.stringNode(value));
    }
    name.setBlockComments(former.getKeyNode().getBlockComments());
    return new NodeTuple(name, former.getValueNode());
  }

  /** What {@code kubectl get} prints beside the manifest would make {@code apply} conflict. */
  private void removeServerManagedFields() {
    Resources.remove(resource, "status");
    Resources.remove(
        Resources.nodeAt(resource, "metadata"),
        "creationTimestamp",
        "generation",
        "managedFields",
        "resourceVersion",
        "uid");
    Resources.remove(
        Resources.nodeAt(resource, "metadata", "annotations"),
        "kubectl.kubernetes.io/last-applied-configuration");
  }
}
