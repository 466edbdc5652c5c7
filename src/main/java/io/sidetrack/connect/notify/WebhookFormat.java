package io.sidetrack.connect.notify;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.notify.Notification.EventGroup;
import java.time.Instant;
import java.util.Objects;

/** The formats of a webhook request's body. */
enum WebhookFormat {
  /** JSON for other programs. Within one version, fields may be added but are never removed. */
  JSON,
  SLACK;

  private static final int VERSION = 1;

  String requestBody(Notification notification, NotificationFormatter formatter) {
    return (this == JSON
            ? jsonBody(notification, formatter)
            : slackBody(formatter.body(notification)))
        .toString();
  }

  /**
   * Escapes the text, because Slack treats angle brackets as mentions and links even when its
   * markdown is off.
   */
  private static ObjectNode slackBody(String text) {
    return JsonNodeFactory.instance
        .objectNode()
        .put("text", text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"))
        .put("mrkdwn", false)
        .put("unfurl_links", false)
        .put("unfurl_media", false);
  }

  private static ObjectNode jsonBody(Notification notification, NotificationFormatter formatter) {
    ObjectNode body =
        JsonNodeFactory.instance
            .objectNode()
            .put("version", VERSION)
            .put("id", notification.id())
            .put(
                "type",
                notification.isHoldAlert()
                    ? notification.groups().get(0).category().toString()
                    : "digest")
            .put("connector", notification.connector())
            .put("title", formatter.title(notification));
    ArrayNode items = body.putArray("items");
    for (EventGroup group : notification.groups()) {
      ObjectNode node = items.addObject();
      writeGroup(group, formatter.commands(), node);
      if (notification.isHoldAlert() && group.category() == EventCategory.HOLD_BEGAN) {
        writeHoldFields(group.latest(), formatter.commands(), node);
      }
    }
    return body;
  }

  /**
   * Adds the fields that only a hold has. The skip command gets a field of its own, and is not
   * listed in {@code commands}, because it is the right action only if the record is at fault.
   */
  private static void writeHoldFields(Event event, CommandHints commands, ObjectNode node) {
    node.put("record", Objects.toString(event.id(), null))
        .put("probes", event.probes())
        .put("skip", commands.skipCommand(event));
  }

  private static void writeGroup(EventGroup group, CommandHints commands, ObjectNode node) {
    Event event = group.latest();
    node.put("type", group.category().toString())
        .put("count", group.count())
        .put("from", Instant.ofEpochMilli(group.firstTime()).toString())
        .put("to", Instant.ofEpochMilli(event.time()).toString());
    if (!group.isOverflow()) {
      writeSharedFields(group.category(), event, node);
    }
    ArrayNode ids = node.putArray("sampleIds");
    group.sampleIds().forEach(id -> ids.add(id.toString()));
    commands.commandsFor(group).forEach(node.putArray("commands")::add);
  }

  private static void writeSharedFields(EventCategory category, Event event, ObjectNode node) {
    node.put("topic", event.topic()).put("detail", event.detail());
    if (category.isHold() || category.hasCumulativeCount()) {
      Long since = event.since();
      node.put("task", event.task())
          .put("since", since == null ? null : Instant.ofEpochMilli(since).toString());
    }
    Event.Cause cause = event.cause();
    if (cause != null) {
      node.putObject("cause")
          .put("stage", cause.stage())
          .put("code", cause.code())
          .put("fingerprint", cause.fingerprint())
          .put("summary", cause.summary());
    }
  }
}
