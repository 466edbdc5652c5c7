package io.sidetrack.connect.verdict;

/** Where a record failed, under the names that Connect's own DLQ headers use. */
public enum Stage {
  KEY_CONVERTER,
  VALUE_CONVERTER,
  HEADER_CONVERTER,
  TRANSFORMATION,
  TASK_PUT;

  public boolean isConverter() {
    return this != TRANSFORMATION && this != TASK_PUT;
  }
}
