/**
 * Checks of what the build ships: the Hub archive, the CLI archive with its launcher, and the
 * compose file.
 */
package io.sidetrack.connect.packaging;
