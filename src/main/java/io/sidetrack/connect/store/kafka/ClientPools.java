package io.sidetrack.connect.store.kafka;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.producer.Producer;

/** A {@link ClientPool} for each kind of client that one factory creates. It is thread-safe. */
final class ClientPools {
  private record ProducerKind(String role, Map<String, ?> overrides) {}

  private final KafkaClientFactory clients;
  private final ClientPool<Admin> admins;
  private final ClientPool<CursorConsumer> fetchers;
  private final Map<ProducerKind, ClientPool<Producer<byte[], byte[]>>> producers =
      new ConcurrentHashMap<>();

  ClientPools(KafkaClientFactory clients) {
    this.clients = clients;
    admins = newPool("admin", clients::newAdmin, admin -> admin.close(Duration.ZERO));
    fetchers =
        newPool(CursorConsumer.ROLE, () -> new CursorConsumer(clients), CursorConsumer::close);
  }

  ClientPool<Admin> admins() {
    return admins;
  }

  ClientPool<CursorConsumer> fetchers() {
    return fetchers;
  }

  ClientPool<Producer<byte[], byte[]>> producers(String role, Map<String, ?> overrides) {
    return producers.computeIfAbsent(
        new ProducerKind(role, overrides),
        kind ->
            newPool(
                role,
                () -> clients.newProducer(role, overrides),
                producer -> producer.close(Duration.ZERO)));
  }

  void replaceClients() {
    admins.replaceClients();
    fetchers.replaceClients();
    producers.values().forEach(ClientPool::replaceClients);
  }

  /**
   * A client is opened in the factory's logging context. Under Log4j 1, the client's thread would
   * otherwise inherit the context of its first borrower.
   */
  private <C> ClientPool<C> newPool(String role, Supplier<C> opener, Consumer<C> closer) {
    return new ClientPool<>(
        role,
        () -> clients.logContext().call(opener),
        closer,
        work -> clients.newThread(role + "-closer", work).start(),
        ClientPool.Timing.DEFAULT);
  }
}
