package io.sidetrack.connect.delegate;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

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
