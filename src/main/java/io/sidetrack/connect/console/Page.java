package io.sidetrack.connect.console;

import java.util.List;
import java.util.function.Function;

/**
 * One page of a list.
 *
 * @param page counted from 1
 * @param complete false if a search stopped early, so that {@code total} is a lower bound
 */
record Page<T>(int page, int size, int total, boolean complete, List<T> rows) {
  static final int SIZE = 50;

  /**
   * Asking for a page beyond the end gives the last page, because a list shrinks as its cases
   * close.
   */
  static <T> Page<T> of(List<T> all, int wanted, boolean complete) {
    int page = Math.min(wanted, Math.max(1, (all.size() + SIZE - 1) / SIZE));
    int from = (page - 1) * SIZE;
    List<T> rows = List.copyOf(all.subList(from, Math.min(all.size(), from + SIZE)));
    return new Page<>(page, SIZE, all.size(), complete, rows);
  }

  static <T> Page<T> first(List<T> all) {
    return of(all, 1, true);
  }

  <R> Page<R> withRows(List<R> others) {
    return new Page<>(page, size, total, complete, others);
  }

  <R> Page<R> map(Function<T, R> mapper) {
    return withRows(rows.stream().map(mapper).toList());
  }
}
