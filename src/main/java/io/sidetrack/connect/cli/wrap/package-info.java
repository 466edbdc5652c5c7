/**
 * Rewrites a connector's config file, to wrap its sink or to unwrap it. This package contacts no
 * cluster. It refuses bad input with a {@link org.apache.kafka.common.config.ConfigException} that
 * quotes no value that could be a secret.
 */
@NullMarked
package io.sidetrack.connect.cli.wrap;

import org.jspecify.annotations.NullMarked;
