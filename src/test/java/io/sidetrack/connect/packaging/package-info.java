/** Checks of what the build ships: the Hub archive, the CLI archive and the compose file. */
package io.sidetrack.connect.packaging;
