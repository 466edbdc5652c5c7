package io.sidetrack.connect.delivery;

import io.sidetrack.connect.verdict.Judgement;

/** A source record at which delivery is held, and its last error. An operator may skip it. */
record HeldRecord<R>(PendingRecord<R> record, Judgement judgement) {}
