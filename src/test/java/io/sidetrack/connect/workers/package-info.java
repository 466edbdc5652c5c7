/** Integration tests of how the plugin fits into Connect workers of each supported version. */
package io.sidetrack.connect.workers;
