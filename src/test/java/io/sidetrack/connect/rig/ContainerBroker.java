package io.sidetrack.connect.rig;

import com.github.dockerjava.api.model.ExposedPort;
import com.github.dockerjava.api.model.PortBinding;
import com.github.dockerjava.api.model.Ports.Binding;
import java.util.Locale;
import org.testcontainers.kafka.KafkaContainer;

/** The broker from Apache's image, through Testcontainers. */
final class ContainerBroker implements Broker {
  private final KafkaContainer container = new KafkaContainer("apache/kafka:" + VERSION);
  private final KafkaTestClient kafka;

  ContainerBroker() {
    SETTINGS.forEach(
        (key, value) ->
            container.addEnv("KAFKA_" + key.replace('.', '_').toUpperCase(Locale.ROOT), value));
    PortBinding loopback = new PortBinding(Binding.bindIp(Ports.HOST), ExposedPort.tcp(9092));
    container.withCreateContainerCmdModifier(
        command -> command.getHostConfig().withPortBindings(loopback));
    container.start();
    kafka = new KafkaTestClient(clientSettings());
  }

  @Override
  public String bootstrapServers() {
    return container.getBootstrapServers();
  }

  @Override
  public KafkaTestClient kafka() {
    return kafka;
  }

  @Override
  public void close() {
    kafka.close();
    container.stop();
  }
}
