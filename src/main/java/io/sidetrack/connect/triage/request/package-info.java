/**
 * Sends an operator's requests (replay, discard, release and skip) to a connector's first retry
 * topic, and works out from the events and the journal what became of each request.
 */
@NullMarked
package io.sidetrack.connect.triage.request;

import org.jspecify.annotations.NullMarked;
