package io.sidetrack.connect.letter.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.google.common.collect.Interner;
import com.google.common.collect.Interners;
import io.sidetrack.connect.letter.Utf8Truncator;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Who made an operator request, why, and which fields it corrects. The component names are stored
 * as JSON fields in the journal and in events.
 *
 * @param id chosen by the tool that sends the requests, so that it can find their outcomes in the
 *     events topic
 * @param by the name of the person or program that asked
 * @param verified whether an authenticating proxy gave the name. Otherwise someone typed it, or it
 *     is the name of an account on the sender's machine.
 * @param changed the paths of the fields that a replay corrects, without their values; null if the
 *     request is not a correction. A list that had to be cut ends with {@link #MORE_FIELDS}.
 */
public record Requester(
    String id,
    String by,
    String reason,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean verified,
    @Nullable List<String> changed) {
  /**
   * Each component is truncated to this many bytes, because it is stored in a header and the total
   * size of Sidetrack's headers is limited.
   */
  public static final int MAX_BYTES = 200;

  public static final String MORE_FIELDS = "…";

  private static final Interner<Requester> SHARED = Interners.newWeakInterner();

  public Requester {
    id = Utf8Truncator.truncate(id, MAX_BYTES);
    by = Utf8Truncator.truncate(by, MAX_BYTES);
    reason = Utf8Truncator.truncate(reason, MAX_BYTES);
    changed = changed == null || changed.isEmpty() ? null : truncate(changed);
  }

  /** Creates a requester whose name nothing has verified. */
  public Requester(String id, String by, String reason) {
    this(id, by, reason, false, null);
  }

  /**
   * Creates a requester that was read from Kafka. Equal requesters share one object, because a task
   * or a tool may hold a million requests from one command.
   */
  @JsonCreator
  static Requester stored(
      @JsonProperty("id") String id,
      @JsonProperty("by") String by,
      @JsonProperty("reason") String reason,
      @JsonProperty("verified") boolean verified,
      @JsonProperty("changed") @Nullable List<String> changed) {
    return SHARED.intern(new Requester(id, by, reason, verified, changed));
  }

  /** The requester's name, for use in a sentence. */
  public static String nameOf(@Nullable Requester requester) {
    return requester == null || requester.by.isBlank() ? "someone" : requester.by;
  }

  /** A requester with a new id, and a name that nothing has verified. */
  public static Requester typed(String by, String reason) {
    return new Requester(UUID.randomUUID().toString(), by, reason);
  }

  /** A requester with a new id, and a name that an authenticating proxy gave. */
  public static Requester verified(String by, String reason) {
    return new Requester(UUID.randomUUID().toString(), by, reason, true, null);
  }

  public Requester withId(String otherId) {
    return new Requester(otherId, by, reason, verified, changed);
  }

  public Requester withChanged(List<String> paths) {
    return new Requester(id, by, reason, verified, paths);
  }

  private static List<String> truncate(List<String> paths) {
    List<String> kept = new ArrayList<>();
    int bytes = 0;
    for (String path : paths) {
      bytes += path.getBytes(UTF_8).length + 1;
      if (bytes > MAX_BYTES) {
        kept.add(MORE_FIELDS);
        break;
      }
      kept.add(path);
    }
    return List.copyOf(kept);
  }
}
