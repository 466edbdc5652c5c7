package io.sidetrack.connect.delivery.source;

import io.sidetrack.connect.delivery.partition.PendingRecord;
import io.sidetrack.connect.verdict.ClassifiedError;

/** A source record at which delivery is held, and its last error. An operator may skip it. */
public record HeldRecord<R>(PendingRecord<R> record, ClassifiedError classifiedError) {}
