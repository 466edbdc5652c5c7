package io.sidetrack.connect.delivery.cases;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * An open-addressing hash table of cases, keyed by a number that each case holds: its slot or its
 * key hash. The entries and boxed keys of a {@code HashMap} would take nearly as much memory as the
 * cases.
 */
final class CaseTable {
  private final ToLongFunction<Case> keyOf;
  private @Nullable Case[] cells = new Case[8];
  private int size;

  CaseTable(ToLongFunction<Case> keyOf) {
    this.keyOf = keyOf;
  }

  boolean isEmpty() {
    return size == 0;
  }

  @Nullable Case get(long key) {
    return cells[cellOf(key)];
  }

  void put(Case c) {
    int cell = cellOf(keyOf.applyAsLong(c));
    if (cells[cell] == null) {
      size++;
    }
    cells[cell] = c;
    if (size > cells.length / 4 * 3) {
      List<Case> all = values();
      cells = new Case[cells.length * 2];
      all.forEach(each -> cells[cellOf(keyOf.applyAsLong(each))] = each);
    }
  }

  void remove(long key) {
    int hole = cellOf(key);
    if (cells[hole] == null) {
      return;
    }
    size--;
    cells[hole] = null;
    // A lookup stops at an empty cell, so the cases that follow the emptied cell must be inserted
    // again.
    for (int i = nextCell(hole); cells[i] != null; i = nextCell(i)) {
      Case moved = requireNonNull(cells[i]);
      cells[i] = null;
      cells[cellOf(keyOf.applyAsLong(moved))] = moved;
    }
  }

  List<Case> values() {
    List<Case> all = new ArrayList<>(size);
    for (Case c : cells) {
      if (c != null) {
        all.add(c);
      }
    }
    return all;
  }

  private int cellOf(long key) {
    int cell = (int) ((key * 0x9E3779B97F4A7C15L) >>> 32) & (cells.length - 1);
    for (Case c = cells[cell]; c != null && keyOf.applyAsLong(c) != key; c = cells[cell]) {
      cell = nextCell(cell);
    }
    return cell;
  }

  private int nextCell(int cell) {
    return (cell + 1) & (cells.length - 1);
  }
}
