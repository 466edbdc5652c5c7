package io.sidetrack.connect.rig;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/**
 * Marks a class of integration tests. Each test, and its {@code @BeforeEach} methods, can take a
 * {@link Sandbox} parameter, and runs in parallel with other tests: as many as the processors have
 * time for, and at most six besides those that have called {@link Sandbox#mostlyWaitFromHere}. Add
 * {@code @Isolated} to a class that must run alone.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@ExtendWith(SandboxExtension.class)
@Execution(ExecutionMode.CONCURRENT)
public @interface OnRig {}
