/**
 * The schema registry's REST client: failover between URLs, retries, authentication and TLS. It
 * returns the registry's JSON, and neither parses nor caches schemas.
 */
@NullMarked
package io.sidetrack.connect.format.registry;

import org.jspecify.annotations.NullMarked;
