package io.sidetrack.connect.delegate;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.testplugins.MeteredSinkConnector;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TaskConfigsTest {
  private final Map<String, String> wrapper =
      new HashMap<>(
          Map.of(
              "name", "shop",
              "topics", "orders",
              "errors.tolerance", "all",
              "sidetrack.ordering", "key",
              "delegate.pin", "pa$$@{x}\\",
              "delegate.table", "all"));
  private final DelegateConfig config = new DelegateConfig(wrapper);

  @Test
  void theSinkGetsItsOwnKeysItsNameAndItsTopics() {
    assertThat(config.unwrappedConfig()).containsOnlyKeys("name", "topics", "pin", "table");

    wrapper.put("delegate.topics.regex", "shop_.*");
    assertThat(config.unwrappedConfig()).containsOnlyKeys("name", "topics.regex", "pin", "table");
  }

  @Test
  void aTaskConfigComesBackWholeAndIsStoredWithoutACopyOfAnyValue() {
    Map<String, String> task =
        Map.of("pin", "pa$$@{x}\\", "login", "@{pin}@@me:pa$$@{x}\\@db", "part", "2");

    Map<String, String> packed = TaskConfigs.pack(config, 2, Script.Task.class, List.of(task));

    assertThat(packed).containsAllEntriesOf(wrapper);
    assertThat(packed.values()).filteredOn(value -> value.contains("pa$$")).hasSize(1);
    assertThat(TaskConfigs.taskId(packed)).isEqualTo(2);
    assertThat(TaskConfigs.userWrittenKeys(packed)).isEqualTo(wrapper.keySet());
    assertThat(TaskConfigs.unpack(new DelegateConfig(packed), 0))
        .containsAllEntriesOf(task)
        .containsEntry("task.class", Script.Task.class.getName())
        .containsOnlyKeys("pin", "login", "part", "topics", "task.class");
  }

  @ParameterizedTest
  @CsvSource({"2, 1, 0;1", "2, 2, 0 2;1", "1, 2, 0 1", "5, 8, 0;1;2"})
  void theTasksThatTheSinkAllowsAreDealtOut(int maxTasks, int concurrency, String expected) {
    wrapper.put("delegate.connector.class", MeteredSinkConnector.class.getName());
    DelegateConnector connector = new DelegateConnector(config);
    connector.start(null);

    assertThat(connector.taskConfigs(maxTasks, concurrency))
        .map(
            packed ->
                IntStream.range(0, TaskConfigs.subtaskCount(packed))
                    .mapToObj(i -> TaskConfigs.unpack(new DelegateConfig(packed), i).get("number"))
                    .collect(Collectors.joining(" ")))
        .containsExactly(expected.split(";"));
  }

  @Test
  void theJournalGetsTheFormatsWithoutCredentials() {
    Map.of(
            "value.converter", "Fallback",
            "value.converter.formats", "avro",
            "value.converter.basic.auth.user.info", "me:pw",
            "value.converter.bearer.auth.client.id", "me",
            "key.converter.schema.registry.url", "https://me:pw@registry")
        .forEach((key, value) -> wrapper.put("delegate." + key, value));

    assertThat(config.converterSettingsWithoutSecrets())
        .containsOnlyKeys("value.converter", "value.converter.formats");
  }
}
