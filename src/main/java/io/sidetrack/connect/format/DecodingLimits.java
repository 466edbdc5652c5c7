package io.sidetrack.connect.format;

/**
 * Limits on a record's key or value: how deeply it may nest, and how many fields and items it may
 * hold. The limits keep a small payload from overflowing the stack or filling the heap when it is
 * decoded.
 */
public record DecodingLimits(int maxDepth, int maxValues) {
  public static final DecodingLimits DEFAULT = new DecodingLimits(256, 2_000_000);

  public Budget newBudget() {
    return new Budget(this);
  }

  /** Enforces the limits while one key or value is decoded. Not thread-safe. */
  public static final class Budget {
    private final DecodingLimits limits;
    private long valuesCounted;

    private Budget(DecodingLimits limits) {
      this.limits = limits;
    }

    /**
     * Counts values against {@code max.values}. Call this before allocating them, so that a payload
     * that claims a huge count is rejected before it uses any memory.
     */
    public void countValues(long values) {
      if (values > limits.maxValues - valuesCounted) {
        throw MisfitException.overLimit(
            "holds more than " + limits.maxValues + " values (max.values)");
      }
      valuesCounted += values;
    }

    /** Checks {@code max.depth} for a container at {@code depth}, and returns its items' depth. */
    public int enterContainer(int depth) {
      if (depth >= limits.maxDepth) {
        throw MisfitException.overLimit(
            "is nested deeper than " + limits.maxDepth + " levels (max.depth)");
      }
      return depth + 1;
    }
  }
}
