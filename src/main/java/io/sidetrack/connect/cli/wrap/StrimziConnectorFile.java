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

/**
 * A connector's config in a Strimzi KafkaConnector resource. Any other resources in the file are
 * written back with it.
 */
final class StrimziConnectorFile implements ConnectorFile {
  /**
   * The config keys for which a KafkaConnector has separate fields, such as {@code spec.class}.
   * Strimzi refuses these keys in {@code spec.config}.
   */
  private static final List<String> KEYS_WITH_OWN_FIELD =
      List.of(
          ConnectorKeys.NAME,
          ConnectorKeys.CONNECTOR_CLASS,
          ConnectorKeys.TASKS_MAX,
          ConnectorKeys.CONNECTOR_VERSION);

  private final KubernetesYaml resources;
  private final MappingNode resource;
  private final @Nullable Node originalSettings;
  private final Map<String, String> config = new LinkedHashMap<>();

  StrimziConnectorFile(KubernetesYaml resources, @Nullable String name) {
    this.resources = resources;
    resource = resources.findResource("KafkaConnector", name);
    originalSettings = KubernetesYaml.nodeAt(resource, "spec", "config");
    readField(ConnectorKeys.NAME, "metadata", "name");
    readField(ConnectorKeys.CONNECTOR_CLASS, "spec", "class");
    readField(ConnectorKeys.TASKS_MAX, "spec", "tasksMax");
    readField(ConnectorKeys.CONNECTOR_VERSION, "spec", "version");
    resources.specConfig(resource).forEach(config::putIfAbsent);
  }

  private void readField(String key, String... path) {
    String value = KubernetesYaml.textAt(resource, path);
    if (!value.isEmpty()) {
      config.put(key, value);
    }
  }

  String apiVersion() {
    return KubernetesYaml.textAt(resource, "apiVersion");
  }

  @Override
  public Map<String, String> config() {
    return config;
  }

  @Override
  public String renderWith(Map<String, String> changed) {
    if (!(KubernetesYaml.nodeAt(resource, "spec") instanceof MappingNode spec)) {
      throw new IllegalStateException("A resource that names a class has a spec");
    }
    KubernetesYaml.put(
        spec,
        "class",
        KubernetesYaml.stringNode(ConnectorKeys.value(changed, ConnectorKeys.CONNECTOR_CLASS)));
    writeField(spec, "tasksMax", Tag.INT, ConnectorKeys.value(changed, ConnectorKeys.TASKS_MAX));
    writeField(
        spec, "version", Tag.STR, ConnectorKeys.value(changed, ConnectorKeys.CONNECTOR_VERSION));
    List<NodeTuple> settings = new ArrayList<>();
    changed.forEach(
        (key, value) -> {
          if (!KEYS_WITH_OWN_FIELD.contains(key)) {
            settings.add(settingNode(key, value));
          }
        });
    KubernetesYaml.put(
        spec, "config", new MappingNode(Tag.MAP, settings, DumperOptions.FlowStyle.BLOCK));
    removeServerManagedFields();
    return resources.write();
  }

  private static void writeField(MappingNode spec, String field, Tag type, String value) {
    if (value.isEmpty()) {
      KubernetesYaml.remove(spec, field);
    } else if (!value.equals(KubernetesYaml.textAt(spec, field))) {
      Node node = KubernetesYaml.stringNode(value);
      node.setTag(type);
      KubernetesYaml.put(spec, field, node);
    }
  }

  private NodeTuple settingNode(String key, String value) {
    ScalarNode name = KubernetesYaml.stringNode(key);
    String originalKey = ConnectorKeys.originalKey(config, key, value);
    NodeTuple original =
        originalKey == null ? null : KubernetesYaml.entry(originalSettings, originalKey);
    if (original == null) {
      NodeTuple replaced = KubernetesYaml.entry(originalSettings, key);
      if (replaced != null && key.startsWith(ConnectorKeys.TOPICS)) {
        name.setBlockComments(replaced.getKeyNode().getBlockComments());
      }
      return new NodeTuple(name, KubernetesYaml.stringNode(value));
    }
    name.setBlockComments(original.getKeyNode().getBlockComments());
    return new NodeTuple(name, original.getValueNode());
  }

  /**
   * Removes the fields that Kubernetes adds to the output of {@code kubectl get}, because they
   * would make {@code kubectl apply} report a conflict.
   */
  private void removeServerManagedFields() {
    KubernetesYaml.remove(resource, "status");
    KubernetesYaml.remove(
        KubernetesYaml.nodeAt(resource, "metadata"),
        "creationTimestamp",
        "generation",
        "managedFields",
        "resourceVersion",
        "uid");
    KubernetesYaml.remove(
        KubernetesYaml.nodeAt(resource, "metadata", "annotations"),
        "kubectl.kubernetes.io/last-applied-configuration");
  }
}
