/** Connect plugins that the rig installs in its workers. Configs name them by string. */
package io.sidetrack.connect.testplugins;
