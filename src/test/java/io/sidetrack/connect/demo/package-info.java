/** {@code bin/demo}: Sidetrack at work on real processes. */
package io.sidetrack.connect.demo;
