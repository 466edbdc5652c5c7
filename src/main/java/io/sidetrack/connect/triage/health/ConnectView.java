package io.sidetrack.connect.triage.health;

import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.rest.ConnectRestClient;
import io.sidetrack.connect.rest.ConnectRestException;
import io.sidetrack.connect.rest.ConnectorInfo;
import io.sidetrack.connect.store.layout.TopicLayout;
import io.sidetrack.connect.text.CommaLists;
import io.sidetrack.connect.triage.query.WrappedConnector;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.connect.sink.SinkTask;
import org.jspecify.annotations.Nullable;

/**
 * What Connect's REST API said about its connectors at one moment.
 *
 * @param connectors null if Connect was not asked, or did not answer
 * @param warning a sentence that says why Connect did not answer
 */
public record ConnectView(
    @Nullable Map<String, ConnectorInfo> connectors, @Nullable String warning) {
  public static final ConnectView NOT_ASKED = new ConnectView(null, null);

  /** Asks Connect, if there is a client. A failure becomes the view's {@link #warning}. */
  public static ConnectView of(Optional<ConnectRestClient> client) {
    try {
      return client.map(connect -> new ConnectView(connect.connectors(), null)).orElse(NOT_ASKED);
    } catch (ConnectRestException e) {
      return new ConnectView(null, "The states are from Kafka alone. " + e.getMessage());
    }
  }

  public boolean hasAnswered() {
    return connectors != null;
  }

  /** Whether Connect has a connector of this name that is not wrapped. */
  public boolean runsUnwrapped(String name) {
    ConnectorInfo info = find(name);
    return info != null && !info.isWrapped();
  }

  @Nullable ConnectorInfo find(String name) {
    return connectors == null ? null : connectors.get(name);
  }

  /**
   * The connectors that Connect runs wrapped and that are not among these, because they have not
   * written a journal yet. Each is described from its config.
   */
  public List<WrappedConnector> wrappedExcept(Collection<String> namesWithJournal) {
    return Optional.ofNullable(connectors).orElse(Map.of()).values().stream()
        .filter(info -> info.isWrapped() && !namesWithJournal.contains(info.name()))
        .map(ConnectView::describe)
        .toList();
  }

  /** The journal that the config asks for. It may hold a config provider's reference. */
  static String journalOf(ConnectorInfo info) {
    return TopicLayout.journalTopicOf(prefixOf(info));
  }

  private static String prefixOf(ConnectorInfo info) {
    return setting(info, "sidetrack.topic.prefix", info.name());
  }

  /**
   * The description leaves out Sidetrack's own topics, which may not exist or not be ours. It names
   * only the replay topic, which shows the mode.
   */
  private static WrappedConnector describe(ConnectorInfo info) {
    String replayTopic =
        setting(info, "sidetrack.mode", "").equalsIgnoreCase(WrappedConnector.BUFFERED)
            ? TopicLayout.of(prefixOf(info), 1).replayTopic()
            : null;
    return new WrappedConnector(
        journalOf(info),
        new ConnectorDescription(
            info.name(),
            setting(
                info, "consumer.override.group.id", WrappedConnector.defaultGroupOf(info.name())),
            CommaLists.split(info.config().get(SinkTask.TOPICS_CONFIG)).stream()
                .filter(topic -> !topic.equals(replayTopic))
                .toList(),
            info.config().get(SinkTask.TOPICS_REGEX_CONFIG),
            1,
            List.of(),
            "",
            "",
            setting(info, "sidetrack.ordering", Ordering.KEY.toString()),
            Map.of(),
            null,
            replayTopic));
  }

  private static String setting(ConnectorInfo info, String key, String fallback) {
    String value = info.config().getOrDefault(key, "").strip();
    return value.isEmpty() ? fallback : value;
  }
}
