/**
 * Small helpers with no part in Sidetrack's design. Kafka has most of them too, but outside its
 * public API. The worker supplies Kafka's classes to the plugin, and any release may move an
 * internal one, so the plugin must not use them.
 */
@NullMarked
package io.sidetrack.connect.util;

import org.jspecify.annotations.NullMarked;
