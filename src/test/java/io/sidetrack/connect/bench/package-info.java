/** The benchmarks that {@code bin/bench} runs. docs/performance.md describes their method. */
package io.sidetrack.connect.bench;
