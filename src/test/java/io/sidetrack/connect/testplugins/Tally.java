package io.sidetrack.connect.testplugins;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;

/** Counters that a benchmark and a worker share through a mapped file, at no cost to either. */
public final class Tally {
  /** The setting that names the file. */
  public static final String FILE = "tally.file";

  private static final VarHandle LONGS =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());

  public enum Slot {
    /** 1 once {@link StartSignalConverter} has seen a record. */
    STARTED,
    /** How many records {@link CountingSinkConnector} has taken. */
    RECORDS,
    /** When the sink last took a record, in {@link #nowMicros}. */
    ARRIVED,
    /** While this is not 0, the sink fails a batch that starts at offset 0 with this SQLState. */
    REFUSAL,
    /** While this is not 0, the sink fails every batch with this SQLState. */
    OUTAGE
  }

  private final Path file;
  private final ByteBuffer slots;

  public Tally(Path file) {
    this.file = file;
    try (FileChannel channel = FileChannel.open(file, CREATE, READ, WRITE)) {
      slots = channel.map(FileChannel.MapMode.READ_WRITE, 0, Slot.values().length * Long.BYTES);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static Tally of(Map<String, ?> config) {
    return new Tally(Path.of((String) config.get(FILE)));
  }

  /** A clock that the processes of one machine share. */
  public static long nowMicros() {
    return ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
  }

  public String file() {
    return file.toString();
  }

  public long get(Slot slot) {
    return (long) LONGS.getVolatile(slots, slot.ordinal() * Long.BYTES);
  }

  public void set(Slot slot, long value) {
    LONGS.setVolatile(slots, slot.ordinal() * Long.BYTES, value);
  }

  void add(Slot slot, long amount) {
    LONGS.getAndAdd(slots, slot.ordinal() * Long.BYTES, amount);
  }
}
