/**
 * Runs {@code delivery} against a fake sink and a fake Kafka, on one thread with a seeded clock,
 * and checks the promises. {@code SimulationTest} runs random schedules, and each {@code
 * *SchedulesTest} scripts known hard cases. Start with {@code Simulation}.
 */
package io.sidetrack.connect.simulation;
