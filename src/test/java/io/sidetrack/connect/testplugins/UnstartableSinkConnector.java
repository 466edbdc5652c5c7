package io.sidetrack.connect.testplugins;

import java.util.Map;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.errors.ConnectException;

/**
 * With {@code fail.in=connector}, its {@code start} throws an error that quotes {@code password}.
 * With {@code fail.in=task}, it names a task class that is no sink task. Otherwise it is a {@link
 * PickySinkConnector}.
 */
public final class UnstartableSinkConnector extends SimpleSinkConnector {
  private String failIn;

  @Override
  public void start(Map<String, String> config) {
    super.start(config);
    failIn = config.get("fail.in");
    if ("connector".equals(failIn)) {
      throw new ConnectException("Cannot log in with " + config.get("password"));
    }
  }

  @Override
  public Class<? extends Task> taskClass() {
    return "task".equals(failIn) ? Task.class : PickySinkConnector.PickyTask.class;
  }
}
