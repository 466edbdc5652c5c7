/** {@code bin/chaos}: real processes, broken on a seeded schedule and judged by the promises. */
package io.sidetrack.connect.chaos;
