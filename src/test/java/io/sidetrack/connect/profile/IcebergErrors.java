package io.sidetrack.connect.profile;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import org.apache.kafka.connect.errors.DataException;

/** Exceptions with the messages and the telling stack frames that Iceberg's sink 1.12.0 gives. */
public final class IcebergErrors {
  private IcebergErrors() {}

  /** Gives the error a stack trace. Each call is a method's name within Iceberg's package. */
  public static <T extends Throwable> T thrownIn(T error, String... calls) {
    error.setStackTrace(
        Arrays.stream(calls)
            .map(
                call -> {
                  int dot = call.lastIndexOf('.');
                  return new StackTraceElement(
                      "org.apache.iceberg." + call.substring(0, dot),
                      call.substring(dot + 1),
                      null,
                      1);
                })
            .toArray(StackTraceElement[]::new));
    return error;
  }

  /** What {@code put} throws if writing the record at this offset of orders-0 fails. */
  public static DataException failedWrite(long offset, Throwable cause) {
    return thrownIn(
        new DataException(
            "An error occurred converting record, topic: orders, partition, 0, offset: " + offset,
            cause),
        "connect.data.IcebergWriter.write",
        "connect.channel.CommitterImpl.save");
  }

  public static Throwable textInNumber(String text) {
    return thrownIn(
        new NumberFormatException("For input string: \"" + text + "\""),
        "connect.data.RecordConverter.convertLong",
        "connect.data.RecordConverter.convertValue",
        "connect.data.RecordConverter.convertStructValue",
        "connect.data.RecordConverter.convert");
  }

  public static Throwable nullInRequiredColumn() {
    return thrownIn(
        new NullPointerException("Cannot invoke \"java.lang.CharSequence.toString()\""),
        "parquet.ParquetValueWriters$StringWriter.write",
        "parquet.ParquetWriter.add");
  }

  /** The same, once the JVM has compiled the place that throws it. */
  public static Throwable frequentNull() {
    return thrownIn(new NullPointerException());
  }

  public static Throwable unwritableFile(String caller) {
    return thrownIn(
        new UncheckedIOException(
            "Failed to create Parquet file", new IOException("Destination is not a directory")),
        "parquet.ParquetWriter.ensureWriterInitialized",
        caller);
  }
}
