package io.sidetrack.connect.chaos;

import io.sidetrack.connect.chaos.PaymentProducer.Sent;
import io.sidetrack.connect.letter.HeaderNames;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.Unchecked;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * Saves the database's writes, the journal and the events beside the logs, because the servers'
 * data is deleted after the run.
 */
final class RunArtifacts {
  private RunArtifacts() {}

  static void save(ChaosEnvironment environment, List<Sent> sent) {
    try {
      write("writes", environment.accounts.writes().stream().map(write -> format(write, sent)));
      for (String topic : List.of("journal", "events")) {
        write(
            topic,
            environment.broker.kafka().read(ChaosEnvironment.CONNECTOR + "-" + topic).stream()
                .map(RunArtifacts::format));
      }
    } catch (RuntimeException e) {
      System.err.println("Could not save the run's evidence: " + e);
    }
  }

  private static String format(AccountsTable.Write write, List<Sent> sent) {
    Sent written = sent.get(write.serial());
    return "%tT.%<tL %s %s key %d"
        .formatted(
            write.time(), write.worker(), written.record().origin(), written.payment().account());
  }

  private static String format(ConsumerRecord<byte[], byte[]> record) {
    return "%tT.%<tL %d@%d epoch %s %s %s"
        .formatted(
            record.timestamp(),
            record.partition(),
            record.offset(),
            KafkaTestClient.header(record, HeaderNames.STAMP),
            KafkaTestClient.text(record.key()),
            KafkaTestClient.text(record.value()));
  }

  private static void write(String name, Stream<String> lines) {
    Unchecked.run(
        () -> Files.write(Folders.TARGET.resolve("rig/chaos-" + name + ".txt"), lines.toList()));
  }
}
