package io.sidetrack.connect.cli.wrap;

import java.util.List;
import java.util.Map;

/**
 * A config after wrapping or unwrapping.
 *
 * @param notes a sentence for each choice that was made. A note names keys, and never quotes a
 *     secret.
 */
public record RewriteResult(Map<String, String> config, List<String> notes) {}
