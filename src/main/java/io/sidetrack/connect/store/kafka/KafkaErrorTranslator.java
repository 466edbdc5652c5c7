package io.sidetrack.connect.store.kafka;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.layout.KafkaCommands;
import io.sidetrack.connect.store.layout.RequiredAcl;
import io.sidetrack.connect.store.layout.TopicLayout;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.ClusterAuthorizationException;
import org.apache.kafka.common.errors.NetworkException;
import org.apache.kafka.common.errors.NotEnoughReplicasAfterAppendException;
import org.apache.kafka.common.errors.NotEnoughReplicasException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.SslAuthenticationException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.resource.ResourceType;
import org.jspecify.annotations.Nullable;

/**
 * Turns the exceptions of Kafka's clients into a {@link ClusterException} that says what failed and
 * what the operator can do.
 */
public final class KafkaErrorTranslator {
  private static final String PRINCIPAL_PLACEHOLDER = "User:NAME";

  private final String servers;
  private final KafkaCommands commands;
  private final Consumer<ClusterException> onLoginRefused;

  KafkaErrorTranslator(String servers) {
    this(servers, refusal -> {});
  }

  /** Also reports each refused login, since the errors of all of a factory's clients come here. */
  KafkaErrorTranslator(String servers, Consumer<ClusterException> onLoginRefused) {
    this.onLoginRefused = onLoginRefused;
    this.servers = servers;
    this.commands = new KafkaCommands(servers);
  }

  public KafkaCommands commands() {
    return commands;
  }

  /**
   * Translates an exception. One that is already a {@link ClusterException} is returned as it is.
   *
   * @param action what failed, worded to follow "Could not"
   * @param requiredAcl the ACL that the action needs, because Kafka's authorization errors do not
   *     name the operation
   */
  public ClusterException translate(
      String action, @Nullable RequiredAcl requiredAcl, Throwable thrown) {
    Throwable cause = unwrap(thrown);
    if (cause instanceof ClusterException translated) {
      return translated;
    }
    String prefix = "Could not " + action + ": ";
    if (cause instanceof AuthorizationException && requiredAcl != null) {
      return missingAclsException(action, List.of(refusedAcl(requiredAcl, cause)), cause);
    }
    if (cause instanceof AuthenticationException) {
      // One refusal fails many actions, and a hold should not change its text with each of them.
      ClusterException refusal =
          new ClusterException(
              "Could not connect to Kafka: " + describeOnOneLine(cause),
              adviceFor(cause, null),
              cause);
      onLoginRefused.accept(refusal);
      return refusal;
    }
    if (cause instanceof TimeoutException) {
      return new ClusterException(
          prefix + "Kafka at " + servers + " did not answer in time.",
          "Check that the brokers are up, and that bootstrap.servers and security.protocol match their listener.",
          cause);
    }
    if (isMalformedJaas(cause)) {
      // The cause is left out, because the JAAS parser quotes the text that it could not parse,
      // which may be the password.
      return new ClusterException(
          prefix + "sasl.jaas.config is malformed.",
          "Write it as: LOGIN_MODULE required username=\"...\" password=\"...\";",
          null);
    }
    return new ClusterException(
        prefix + describeOnOneLine(cause), adviceFor(cause, requiredAcl), cause);
  }

  public ClusterException missingAclsException(
      String action, List<RequiredAcl> missing, @Nullable Throwable cause) {
    return new ClusterException(
        "Could not "
            + action
            + ": the client lacks "
            + missing.stream().map(RequiredAcl::toString).collect(joining("; "))
            + ".",
        "Grant the missing ACLs to the client's principal: "
            + missing.stream()
                .map(acl -> commands.grantAclCommand(PRINCIPAL_PLACEHOLDER, acl))
                .collect(joining("; ")),
        cause);
  }

  /** Translates the error with which a producer failed to write this record. */
  ClusterException translateWrite(OrderedProducer.TopicRecord record, Throwable error) {
    String topic = record.topic();
    if (error instanceof RecordTooLargeException) {
      return recordTooLargeException(topic, record.bytes().size(), error);
    }
    if (error instanceof NetworkException && record.isLarge()) {
      return new ClusterException(
          "Could not write to topic %s: the broker closed the connection on a record of %d bytes."
              .formatted(topic, record.bytes().size()),
          "If the brokers are up, the record is over their limit for one request. Raise socket.request.max.bytes, or ask the cluster's provider to.",
          error);
    }
    ClusterException translated =
        translate("write to topic " + topic, RequiredAcl.onTopic(topic, AclOperation.WRITE), error);
    // Apache Kafka gives this error to a client that may write to no topic at all. Other services
    // give it to one that lacks only the right to write idempotently.
    if (unwrap(error) instanceof ClusterAuthorizationException refused) {
      return new ClusterException(
          requireNonNull(translated.getMessage()),
          "Some clusters also need IdempotentWrite, which MSK with IAM calls kafka-cluster:WriteDataIdempotently. "
              + translated.advice(),
          refused);
    }
    return translated;
  }

  ClusterException recordTooLargeException(String topic, int bytes, Throwable cause) {
    String suggestedLimit =
        String.valueOf(Math.max(TopicLayout.DEFAULT_MAX_MESSAGE_BYTES, bytes + bytes / 8L));
    return new ClusterException(
        "Could not write to topic "
            + topic
            + ": a record of "
            + bytes
            + " bytes is over its max.message.bytes.",
        "Raise the limit: "
            + commands.alterTopicConfigCommand(topic, Map.of("max.message.bytes", suggestedLimit)),
        cause);
  }

  private String adviceFor(Throwable cause, @Nullable RequiredAcl requiredAcl) {
    if (cause instanceof SslAuthenticationException) {
      return "Check the ssl.* client settings: the trust store, and the host name in the broker's certificate.";
    } else if (cause instanceof AuthenticationException) {
      return "Check sasl.mechanism, and the user name and password in sasl.jaas.config.";
    } else if (requiredAcl == null) {
      return "Check the Kafka client settings.";
    } else if (cause instanceof NotEnoughReplicasException
        || cause instanceof NotEnoughReplicasAfterAppendException) {
      return "Bring the missing brokers back, or lower min.insync.replicas. To see which replicas are out of sync: "
          + commands.describeTopicCommand(requiredAcl.name());
    }
    return "Check the "
        + requiredAcl.type().name().toLowerCase(Locale.ROOT)
        + " and the brokers' logs.";
  }

  /**
   * Returns the ACL that is missing. One call may use several topics, so the topic that Kafka's
   * error names takes precedence over the topic that the caller expected.
   */
  private static RequiredAcl refusedAcl(RequiredAcl requiredAcl, Throwable cause) {
    if (cause instanceof TopicAuthorizationException denied
        && !denied.unauthorizedTopics().isEmpty()) {
      return new RequiredAcl(
          ResourceType.TOPIC,
          Collections.min(denied.unauthorizedTopics()),
          requiredAcl.operations());
    }
    return requiredAcl;
  }

  /**
   * Removes the wrapper exceptions that say only that a future failed, or that a client could not
   * be constructed.
   */
  public static Throwable unwrap(Throwable thrown) {
    Throwable cause = thrown.getCause();
    boolean isWrapper =
        thrown instanceof ExecutionException
            || thrown instanceof CompletionException
            || thrown.getClass() == KafkaException.class;
    return isWrapper && cause != null ? unwrap(cause) : thrown;
  }

  private static boolean isMalformedJaas(Throwable cause) {
    return Arrays.stream(cause.getStackTrace())
        .anyMatch(frame -> frame.getClassName().endsWith(".JaasConfig"));
  }

  private static String describeOnOneLine(Throwable cause) {
    String message = requireNonNullElse(cause.getMessage(), "").strip().replaceAll("\\s+", " ");
    return message + (message.isEmpty() ? "" : " ") + "(" + cause.getClass().getSimpleName() + ").";
  }
}
