package io.sidetrack.connect.store.kafka;

import io.sidetrack.connect.util.LogContext;
import java.time.Duration;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * Creates Kafka clients, and the threads that use them, from the user's client settings.
 *
 * <p>The user's settings decide how to connect. The settings that Sidetrack's guarantees depend on,
 * such as {@code acks} and {@code isolation.level}, are fixed here and override the user's.
 *
 * <p>Admin clients, producers and the consumers of stored records are borrowed from the factory's
 * pools. The class is thread-safe.
 */
public final class KafkaClientFactory {
  /**
   * The producer's {@code batch.size}. A topic's {@code max.message.bytes} must be at least this
   * large. Otherwise the producer splits a rejected batch into a batch of the same size, and
   * retries for ever.
   */
  public static final int BATCH_BYTES = 256 << 10;

  /**
   * The limit of a request that holds several batches. Some hosted clusters close the connection on
   * a request of just under 1 MiB.
   */
  private static final int MAX_REQUEST_BYTES = 3 * BATCH_BYTES;

  /**
   * The limit of one record before compression. It is larger than any request that a broker
   * accepts, so that the topic's own limit decides.
   */
  static final int MAX_RECORD_BYTES = 128 << 20;

  private static final int DEFAULT_API_TIMEOUT_MS = 8000;
  private static final AtomicInteger CLIENT_ID_SEQUENCE = new AtomicInteger();

  private final LogContext logContext = LogContext.ofCurrentThread();
  private final LoginBackoff loginBackoff;
  private final ClientPools pools;
  private final Map<String, Object> settings;
  private final String clientIdPrefix;
  private final int apiTimeoutMs;
  private final KafkaErrorTranslator errorTranslator;

  public KafkaClientFactory(Map<String, ?> settings, String clientIdPrefix) {
    this.settings = new HashMap<>(settings);
    this.settings
        .keySet()
        .removeAll(Set.of("group.id", "group.instance.id", "group.protocol", "transactional.id"));
    this.clientIdPrefix = chooseClientIdPrefix(this.settings, clientIdPrefix);
    this.loginBackoff = new LoginBackoff(InstantSource.system());
    String timeoutKey = "default.api.timeout.ms";
    this.apiTimeoutMs =
        (Integer)
            ConfigDef.parseType(
                timeoutKey,
                this.settings.getOrDefault(timeoutKey, DEFAULT_API_TIMEOUT_MS),
                ConfigDef.Type.INT);
    Object servers = this.settings.getOrDefault("bootstrap.servers", "");
    this.errorTranslator =
        new KafkaErrorTranslator(
            servers instanceof List<?> list
                ? list.stream().map(Object::toString).collect(Collectors.joining(","))
                : servers.toString(),
            loginBackoff::onRefusal);
    this.pools = new ClientPools(this);
    // A refused admin client or producer goes on trying, and logs each try, even while it is idle.
    loginBackoff.addListener(refusal -> pools.replaceClients());
  }

  private KafkaClientFactory(KafkaClientFactory shared, String clientIdPrefix) {
    this.settings = shared.settings;
    this.clientIdPrefix = chooseClientIdPrefix(settings, clientIdPrefix);
    this.loginBackoff = shared.loginBackoff;
    this.apiTimeoutMs = shared.apiTimeoutMs;
    this.errorTranslator = shared.errorTranslator;
    this.pools = shared.pools;
  }

  /**
   * Returns a factory that shares this one's pools and its back-off after a refused login. Its
   * threads and its own consumers have the given prefix, and log in the caller's context.
   */
  public KafkaClientFactory sharingPools(String clientIdPrefix) {
    return new KafkaClientFactory(this, clientIdPrefix);
  }

  private static String chooseClientIdPrefix(Map<String, Object> settings, String fallback) {
    return settings.getOrDefault("client.id", fallback).toString().replaceAll("[^\\w.-]", "_");
  }

  ClientPools pools() {
    return pools;
  }

  LogContext logContext() {
    return logContext;
  }

  public KafkaErrorTranslator errorTranslator() {
    return errorTranslator;
  }

  LoginBackoff loginBackoff() {
    return loginBackoff;
  }

  /** Returns how long to wait for a broker that does not answer. */
  public Duration apiTimeout() {
    return Duration.ofMillis(apiTimeoutMs);
  }

  /** Returns the {@code compression.type} in the user's settings, if there is one. */
  Optional<String> chosenCompression() {
    return Optional.ofNullable(settings.get("compression.type")).map(Object::toString);
  }

  /**
   * Creates an admin client that never goes back to the bootstrap servers. One of Kafka 4 would do
   * so in a busy loop, and log each time, for as long as no broker accepts it. {@link
   * BorrowedAdmin} replaces a client that gets no answer instead.
   */
  Admin newAdmin() {
    Map<String, Object> config = commonConfig("admin");
    config.put("metadata.recovery.strategy", "none");
    return createClientTranslatingErrors(() -> Admin.create(config));
  }

  /**
   * Creates a consumer that has no group, never creates a topic and, unless overridden, never
   * resets its offset.
   *
   * @param role becomes part of the client id
   */
  public Consumer<byte[], byte[]> newConsumer(String role, Map<String, ?> overrides) {
    Map<String, Object> config = commonConfig(role);
    config.putIfAbsent("receive.buffer.bytes", -1);
    config.put("enable.auto.commit", false);
    config.put("allow.auto.create.topics", false);
    config.put("auto.offset.reset", "none");
    config.put("isolation.level", "read_committed");
    config.put("fetch.min.bytes", 1);
    config.put("fetch.max.bytes", 8 << 20);
    config.put("max.partition.fetch.bytes", 1 << 20);
    config.put("max.poll.records", 2000);
    config.putAll(overrides);
    return createClientTranslatingErrors(
        () ->
            new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer()));
  }

  Producer<byte[], byte[]> newProducer(String role, Map<String, ?> overrides) {
    Map<String, Object> config = commonConfig(role);
    config.remove("default.api.timeout.ms");
    config.putIfAbsent("compression.type", "lz4");
    config.put("acks", "all");
    config.put("enable.idempotence", true);
    // With one request in flight, a failure closes the producer before it sends the next request.
    // Otherwise the broker could append later records without the producer learning of it.
    config.put("max.in.flight.requests.per.connection", 1);
    config.put("linger.ms", 0);
    config.put("batch.size", BATCH_BYTES);
    config.put("max.request.size", MAX_REQUEST_BYTES);
    config.put("buffer.memory", MAX_RECORD_BYTES);
    config.put("max.block.ms", apiTimeoutMs);
    config.put("delivery.timeout.ms", 2 * apiTimeoutMs);
    // The retries are few so that they run out before delivery.timeout.ms does. The producer then
    // reports the broker's error, whereas a timeout gives no reason.
    config.put("retries", 6);
    config.put("retry.backoff.ms", 250);
    config.putAll(overrides);
    return createClientTranslatingErrors(
        () -> new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer()));
  }

  /** Creates a daemon thread whose name starts like the clients' ids. */
  public Thread newThread(String role, Runnable work) {
    Thread thread = new Thread(() -> logContext.run(work), clientIdPrefix + '-' + role);
    thread.setDaemon(true);
    return thread;
  }

  /**
   * Creates an executor that runs jobs one at a time, in order. Its thread ends after a second
   * without work, so that a task at rest has none.
   */
  public ExecutorService newExecutor(String role) {
    return new ThreadPoolExecutor(
        0, 1, 1, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), work -> newThread(role, work));
  }

  private Map<String, Object> commonConfig(String role) {
    Map<String, Object> config = new HashMap<>(settings);
    config.put(
        "client.id", clientIdPrefix + '-' + role + '-' + CLIENT_ID_SEQUENCE.incrementAndGet());
    // Pushing client metrics to the broker is off by default, because a producer logs a stack trace
    // if it is closed with a zero timeout during a push.
    config.putIfAbsent("enable.metrics.push", false);
    config.put("default.api.timeout.ms", apiTimeoutMs);
    config.put("request.timeout.ms", apiTimeoutMs);
    return config;
  }

  private <T> T createClientTranslatingErrors(Supplier<T> constructor) {
    loginBackoff.admitClient();
    try {
      return constructor.get();
    } catch (KafkaException e) {
      throw errorTranslator.translate("connect to Kafka", null, e);
    }
  }
}
