package io.sidetrack.connect.notify;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sidetrack.connect.letter.Event;
import io.sidetrack.connect.notify.Notice.Item;
import java.time.Instant;
import java.util.Objects;

/** The body of a webhook's request. */
enum WebhookFormat {
  /** For programs. Fields may be added within a version, and none is taken away. */
  JSON,
  SLACK;

  private static final int VERSION = 1;

  String write(Notice notice, Wording wording) {
    return (this == JSON ? json(notice, wording) : slack(wording.text(notice))).toString();
  }

  /** Slack reads mentions and links between angle brackets even when its markdown is off. */
  private static ObjectNode slack(String text) {
    return JsonNodeFactory.instance
        .objectNode()
        .put("text", text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"))
        .put("mrkdwn", false)
        .put("unfurl_links", false)
        .put("unfurl_media", false);
  }

  private static ObjectNode json(Notice notice, Wording wording) {
    ObjectNode body =
        JsonNodeFactory.instance
            .objectNode()
            .put("version", VERSION)
            .put("id", notice.id())
            .put("type", notice.urgent() ? notice.items().get(0).kind().toString() : "digest")
            .put("connector", notice.connector())
            .put("title", wording.title(notice));
    ArrayNode items = body.putArray("items");
    for (Item item : notice.items()) {
      ObjectNode node = items.addObject();
      describe(item, wording.commands(), node);
      if (notice.urgent() && item.kind() == Kind.HOLD_BEGAN) {
        describeHold(item.latest(), wording.commands(), node);
      }
    }
    return body;
  }

  /** The skip is kept out of {@code commands}, since it is right only if the record is at fault. */
  private static void describeHold(Event event, Suggestions commands, ObjectNode node) {
    node.put("record", Objects.toString(event.id(), null))
        .put("probes", event.probes())
        .put("skip", commands.skip(event));
  }

  private static void describe(Item item, Suggestions commands, ObjectNode node) {
    Event event = item.latest();
    node.put("type", item.kind().toString())
        .put("count", item.count())
        .put("from", Instant.ofEpochMilli(item.from()).toString())
        .put("to", Instant.ofEpochMilli(event.time()).toString());
    if (!item.mixed()) {
      describeLike(item.kind(), event, node);
    }
    ArrayNode ids = node.putArray("sampleIds");
    item.samples().forEach(id -> ids.add(id.toString()));
    commands.about(item).forEach(node.putArray("commands")::add);
  }

  private static void describeLike(Kind kind, Event event, ObjectNode node) {
    node.put("topic", event.topic()).put("detail", event.detail());
    if (kind.isHold() || kind.isTotal()) {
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
