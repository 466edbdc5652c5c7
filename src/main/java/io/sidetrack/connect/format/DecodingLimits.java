package io.sidetrack.connect.format;

/** How far one key or value may expand when it is decoded. */
public record DecodingLimits(int maxDepth, int maxValues) {
  public static final DecodingLimits DEFAULT = new DecodingLimits(256, 2_000_000);

  public Budget newBudget() {
    return new Budget(this);
  }

  /** What one decoding has left. */
  public static final class Budget {
    private final DecodingLimits limits;
    private long valuesCounted;

    private Budget(DecodingLimits limits) {
      this.limits = limits;
    }

    /** Call before making the values, so that a false claim costs nothing. */
    public void countValues(long values) {
      if (values > limits.maxValues - valuesCounted) {
        throw MisfitException.overLimit(
            "holds more than " + limits.maxValues + " values (max.values)");
      }
      valuesCounted += values;
    }

    /** The depth inside a container that stands at {@code depth}. */
    public int enterContainer(int depth) {
      if (depth >= limits.maxDepth) {
        throw MisfitException.overLimit(
            "is nested deeper than " + limits.maxDepth + " levels (max.depth)");
      }
      return depth + 1;
    }
  }
}
