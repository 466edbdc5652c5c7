@NullMarked
package io.sidetrack.connect.cli.request;

import org.jspecify.annotations.NullMarked;
