/**
 * The schema registry: its REST client, with failover, retries, authentication and TLS, the cache
 * of its schemas, and the framing that its formats share.
 */
@NullMarked
package io.sidetrack.connect.format.registry;

import org.jspecify.annotations.NullMarked;
