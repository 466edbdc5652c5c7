/**
 * The program behind {@code bin/chaos}. It runs real servers, injects faults in a seeded order, and
 * checks the promises.
 */
package io.sidetrack.connect.chaos;
