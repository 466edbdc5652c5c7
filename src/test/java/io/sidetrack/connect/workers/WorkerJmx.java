package io.sidetrack.connect.workers;

import static java.util.stream.Collectors.toMap;

import com.sun.tools.attach.VirtualMachine;
import io.sidetrack.connect.rig.Worker;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import javax.management.ObjectName;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;

/** A JMX connection to a worker's JVM, like JConsole's. */
public final class WorkerJmx implements AutoCloseable {
  private final JMXConnector connector;

  public WorkerJmx(Worker worker) throws Exception {
    VirtualMachine jvm = VirtualMachine.attach(Long.toString(worker.process().pid()));
    try {
      connector = JMXConnectorFactory.connect(new JMXServiceURL(jvm.startLocalManagementAgent()));
    } finally {
      jvm.detach();
    }
  }

  long taskMetric(String connectorName, String attribute) throws Exception {
    long total = 0;
    for (String name : names("io.sidetrack:type=task-metrics,connector=" + connectorName + ",*")) {
      Object value =
          connector.getMBeanServerConnection().getAttribute(new ObjectName(name), attribute);
      total += ((Number) value).longValue();
    }
    return total;
  }

  List<String> names(String pattern) throws Exception {
    return connector.getMBeanServerConnection().queryNames(new ObjectName(pattern), null).stream()
        .map(ObjectName::toString)
        .toList();
  }

  /** Returns the id of each open Kafka client. */
  public List<String> kafkaClients() throws Exception {
    return names("kafka.*:type=app-info,id=*").stream()
        .filter(name -> !name.startsWith("kafka.connect:"))
        .map(name -> name.replaceFirst(".*id=([^,]*).*", "$1"))
        .toList();
  }

  public List<String> threads() throws IOException {
    ThreadMXBean threads =
        ManagementFactory.getPlatformMXBean(
            connector.getMBeanServerConnection(), ThreadMXBean.class);
    return Arrays.stream(threads.getThreadInfo(threads.getAllThreadIds()))
        .filter(Objects::nonNull)
        .map(ThreadInfo::getThreadName)
        .toList();
  }

  /** Returns the number of open sockets, selectors and files. */
  long openDescriptors() throws Exception {
    return (Long)
        connector
            .getMBeanServerConnection()
            .getAttribute(
                new ObjectName("java.lang:type=OperatingSystem"), "OpenFileDescriptorCount");
  }

  /** How many objects of each class are left after a full collection. */
  Map<String, Long> liveObjects() throws Exception {
    String histogram =
        (String)
            connector
                .getMBeanServerConnection()
                .invoke(
                    new ObjectName("com.sun.management:type=DiagnosticCommand"),
                    "gcClassHistogram",
                    new Object[] {new String[0]},
                    new String[] {String[].class.getName()});
    return Pattern.compile("\\d+: +(\\d+) +\\d+ +(\\S+)")
        .matcher(histogram)
        .results()
        .collect(toMap(row -> row.group(2), row -> Long.parseLong(row.group(1)), Long::sum));
  }

  @Override
  public void close() throws IOException {
    connector.close();
  }
}
