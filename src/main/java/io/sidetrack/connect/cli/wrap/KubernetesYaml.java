package io.sidetrack.connect.cli.wrap;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.dataformat.yaml.YAMLGenerator;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.DumperOptions;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.Tag;

/**
 * The Kubernetes resources in one YAML or JSON file. They are held as YAML nodes and not as Java
 * values, so that comments are kept and a value such as {@code 0123} or {@code no} is written back
 * as it was read.
 */
final class KubernetesYaml {
  private static final Pattern API_VERSION =
      Pattern.compile(
          "^[ \\t]*[\"']?apiVersion[\"']?[ \\t]*:|\"apiVersion\"\\s*:", Pattern.MULTILINE);
  private static final YAMLMapper MAPPER =
      YAMLMapper.builder().disable(YAMLGenerator.Feature.SPLIT_LINES).build();

  private final String source;
  private final List<MappingNode> documents = new ArrayList<>();

  static boolean recognizes(String text) {
    return API_VERSION.matcher(text).find();
  }

  KubernetesYaml(String source, String text) {
    this.source = source;
    String yaml =
        JsonConnectorFile.recognizes(text) ? toYaml(JsonConnectorFile.parse(source, text)) : text;
    LoaderOptions options = new LoaderOptions().setProcessComments(true);
    options.setMergeOnCompose(true);
    try {
      for (Node document : new Yaml(options).composeAll(new StringReader(yaml))) {
        if (document instanceof MappingNode resource && !resource.getValue().isEmpty()) {
          documents.add(resource);
        }
      }
    } catch (YAMLException e) {
      // Report only the line number. The parser's own message quotes the line, which may hold a
      // password.
      Mark at = e instanceof MarkedYAMLException marked ? marked.getProblemMark() : null;
      throw new ConfigException(
          source
              + " is not valid YAML"
              + (at == null ? "" : " at line " + (at.getLine() + 1))
              + ". Look for a tab, a non-breaking space, a wrong indent, or a value that needs quotes.");
    }
  }

  /** Writes maps, lists and scalars as one YAML document. */
  static String toYaml(Object data) {
    try {
      return MAPPER.writeValueAsString(data);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Finds the resource of a kind. If the file has several of that kind, the name chooses one. */
  MappingNode findResource(String kind, @Nullable String name) {
    List<MappingNode> found =
        documents.stream().filter(r -> kind.equals(textAt(r, "kind"))).toList();
    if (found.isEmpty()) {
      throw new ConfigException(source + " holds no resource with 'kind: " + kind + "'.");
    }
    List<String> names = found.stream().map(r -> textAt(r, "metadata", "name")).toList();
    if (found.size() > 1 && !names.contains(name)) {
      throw new ConfigException(
          "%s holds several %s resources: %s. Choose one%s."
              .formatted(source, kind, String.join(", ", names), name == null ? " by name" : ""));
    }
    return found.get(Math.max(0, names.indexOf(name)));
  }

  /** A resource's {@code spec.config}, as the Strimzi operator passes it to Connect. */
  Map<String, String> specConfig(MappingNode resource) {
    Map<String, String> config = new LinkedHashMap<>();
    if (nodeAt(resource, "spec", "config") instanceof MappingNode settings) {
      for (NodeTuple setting : settings.getValue()) {
        String key = textAt(setting.getKeyNode());
        if (!(setting.getValueNode() instanceof ScalarNode value)) {
          throw new ConfigException(
              "%s: the value of %s is a list or a map, which Connect refuses. Make it a string."
                  .formatted(source, key));
        }
        // Kubernetes drops a key that has no value.
        if (!value.getTag().equals(Tag.NULL)) {
          config.put(key, value.getValue());
        }
      }
    }
    return config;
  }

  static @Nullable NodeTuple entry(@Nullable Node parent, String key) {
    if (!(parent instanceof MappingNode map)) {
      return null;
    }
    return map.getValue().stream()
        .filter(entry -> textAt(entry.getKeyNode()).equals(key))
        .reduce((first, last) -> last)
        .orElse(null);
  }

  static @Nullable Node nodeAt(Node root, String... path) {
    Node node = root;
    for (String key : path) {
      NodeTuple entry = entry(node, key);
      node = entry == null ? null : entry.getValueNode();
    }
    return node;
  }

  /** The scalar at a path, or the empty string if there is none. */
  static String textAt(Node root, String... path) {
    return nodeAt(root, path) instanceof ScalarNode scalar ? scalar.getValue() : "";
  }

  static void remove(@Nullable Node parent, String... keys) {
    if (parent instanceof MappingNode map) {
      map.getValue().removeIf(entry -> List.of(keys).contains(textAt(entry.getKeyNode())));
    }
  }

  /** Sets a key of a map. A key that exists already keeps its position. */
  static void put(MappingNode map, String key, Node value) {
    NodeTuple existing = entry(map, key);
    if (existing == null) {
      map.getValue().add(new NodeTuple(stringNode(key), value));
    } else {
      map.getValue()
          .set(map.getValue().indexOf(existing), new NodeTuple(existing.getKeyNode(), value));
    }
  }

  /** A string node. It is quoted on writing if YAML would otherwise read it as another type. */
  static ScalarNode stringNode(String text) {
    return new ScalarNode(Tag.STR, text, null, null, DumperOptions.ScalarStyle.PLAIN);
  }

  String write() {
    DumperOptions options = new DumperOptions();
    options.setProcessComments(true);
    options.setSplitLines(false);
    options.setIndicatorIndent(2);
    options.setIndentWithIndicator(true);
    StringWriter text = new StringWriter();
    for (MappingNode document : documents) {
      text.write(text.getBuffer().isEmpty() ? "" : "---\n");
      new Yaml(options).serialize(document, text);
    }
    return text.toString();
  }
}
