package io.sidetrack.connect.store.layout;

/** What one of a connector's topics is used for. */
public enum TopicRole {
  JOURNAL("sidetrack.topic.prefix"),
  RETRY("sidetrack.topic.prefix"),
  REPLAY("sidetrack.topic.prefix"),
  DLQ("sidetrack.dlq.topic"),
  EVENTS("sidetrack.events.topic");

  private final String nameSetting;

  TopicRole(String nameSetting) {
    this.nameSetting = nameSetting;
  }

  /** The connector setting that gives a topic in this role another name. */
  public String nameSetting() {
    return nameSetting;
  }
}
