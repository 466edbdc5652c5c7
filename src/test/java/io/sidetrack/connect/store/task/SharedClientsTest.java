package io.sidetrack.connect.store.task;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;

class SharedClientsTest {
  @Test
  void onlyTasksWithEqualSettingsShare() {
    try (SharedClients first = share("secret");
        SharedClients same = share("secret");
        SharedClients rotated = share("rotated")) {
      assertThat(first.tailer()).isSameAs(same.tailer()).isNotSameAs(rotated.tailer());
    }
  }

  @Test
  void settingsAreForgottenWithTheirLastTaskHoweverOftenAnotherIsClosed() {
    SharedClients first = share("kept");
    SharedClients last = share("kept");
    first.close();
    first.close();
    try (SharedClients meanwhile = share("kept")) {
      assertThat(meanwhile.tailer()).isSameAs(last.tailer());
    }

    last.close();

    try (SharedClients later = share("kept")) {
      assertThat(later.tailer()).isNotSameAs(last.tailer());
    }
  }

  private static SharedClients share(String password) {
    return new SharedClients(Map.of("ssl.key.password", password), "task");
  }
}
