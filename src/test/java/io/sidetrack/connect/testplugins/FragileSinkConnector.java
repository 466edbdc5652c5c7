package io.sidetrack.connect.testplugins;

import java.lang.management.ManagementFactory;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Timer;
import javax.management.ObjectName;
import org.apache.kafka.common.config.Config;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigValue;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.apache.kafka.connect.sink.SinkTaskContext;

/**
 * A sink that is as hard to wrap as possible. Its task holds a connection, a thread, an MBean and a
 * plugin metric, stays broken after a record with the value {@code bad}, and does not start while
 * the file {@code outage} exists. It quotes its {@code pin} setting wherever it can.
 */
public final class FragileSinkConnector extends SimpleSinkConnector {
  public static final String THREAD = "fragile-timer";
  public static final String DOMAIN = "fragile";

  @Override
  public Class<? extends Task> taskClass() {
    return FragileTask.class;
  }

  @Override
  public ConfigDef config() {
    return new ConfigDef().define("pin", ConfigDef.Type.PASSWORD, "", ConfigDef.Importance.LOW, "");
  }

  @Override
  public Config validate(Map<String, String> config) {
    String pin = config.get("pin");
    List<String> errors = config.containsKey("refuse") ? List.of("Wrong pin " + pin) : List.of();
    return new Config(List.of(new ConfigValue("pin", pin, List.of(), errors)));
  }

  @Override
  public List<Map<String, String>> taskConfigs(int maxTasks) {
    Map<String, String> config = new HashMap<>(super.taskConfigs(1).get(0));
    config.put("login", "user/" + config.get("pin"));
    return List.of(config);
  }

  public static final class FragileTask extends SinkTask {
    private Map<String, String> config;
    private Connection connection;
    private Timer timer;
    private ObjectName bean;
    private RuntimeException broken;

    @Override
    public String version() {
      return "1";
    }

    @Override
    public void start(Map<String, String> config) {
      this.config = config;
      checkClassLoader();
      timer = new Timer(THREAD, true);
      if (config.containsKey("outage") && Files.exists(Path.of(config.get("outage")))) {
        throw new ConnectException("No entry for " + config.get("login"));
      }
      try {
        Class.forName("org.postgresql.Driver");
        connection = DriverManager.getConnection(config.get("url"));
        bean = new ObjectName(DOMAIN + ":name=" + config.get("name"));
        ManagementFactory.getPlatformMBeanServer()
            .registerMBean(new javax.management.timer.Timer(), bean);
        for (Method method : SinkTaskContext.class.getMethods()) {
          if (method.getName().equals("pluginMetrics")) {
            method
                .getReturnType()
                .getMethod("addSensor", String.class)
                .invoke(method.invoke(context), "puts");
          }
        }
      } catch (Exception e) {
        throw new ConnectException(e);
      }
    }

    @Override
    public void put(Collection<SinkRecord> records) {
      checkClassLoader();
      if (records.stream().anyMatch(record -> "bad".equals(record.value()))) {
        broken = new ConnectException(new SQLException("Bad, " + config.get("login"), "23514"));
      }
      if (broken != null) {
        throw broken;
      }
    }

    private void checkClassLoader() {
      if (Thread.currentThread().getContextClassLoader() != getClass().getClassLoader()) {
        throw new IllegalStateException("Called with another plugin's class loader");
      }
    }

    @Override
    public void stop() {
      timer.cancel();
      try {
        if (connection != null) {
          connection.close();
          ManagementFactory.getPlatformMBeanServer().unregisterMBean(bean);
        }
      } catch (Exception e) {
        throw new ConnectException(e);
      }
    }
  }
}
