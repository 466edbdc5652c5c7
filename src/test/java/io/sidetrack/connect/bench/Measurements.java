package io.sidetrack.connect.bench;

import java.util.ArrayList;
import java.util.List;

/** Repeated measurements of one thing. */
final class Measurements {
  private final List<Double> values = new ArrayList<>();

  void add(double value) {
    values.add(value);
  }

  int count() {
    return values.size();
  }

  double median() {
    return quantile(0.5);
  }

  /** Interpolates between the two nearest samples. */
  double quantile(double share) {
    List<Double> sorted = values.stream().sorted().toList();
    double rank = share * (sorted.size() - 1);
    double below = sorted.get((int) rank);
    return below + (rank - (int) rank) * (sorted.get((int) Math.ceil(rank)) - below);
  }

  /** The median and the whole range, each number as {@code pattern} writes it. */
  String format(String pattern) {
    return (values.size() == 1 ? pattern : pattern + " (" + pattern + " to " + pattern + ")")
        .formatted(median(), quantile(0), quantile(1));
  }
}
