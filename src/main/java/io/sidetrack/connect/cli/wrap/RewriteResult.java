package io.sidetrack.connect.cli.wrap;

import java.util.List;
import java.util.Map;

/**
 * A config after wrapping or unwrapping.
 *
 * @param notes a line for each choice that was made. They name keys, and quote no secret.
 */
public record RewriteResult(Map<String, String> config, List<String> notes) {}
