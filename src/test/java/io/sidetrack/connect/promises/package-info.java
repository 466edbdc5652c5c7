/**
 * Sidetrack's promises as checks of a run's history, shared by the simulation and by chaos runs.
 */
package io.sidetrack.connect.promises;
