/**
 * The three public transforms ({@code Validate}, {@code Repair} and {@code DescribeFailure}) and
 * their parts. The CLI and the reprocessor also correct records with {@code RepairRules}.
 */
@NullMarked
package io.sidetrack.connect.transforms;

import org.jspecify.annotations.NullMarked;
