package io.sidetrack.connect.rig;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks a class of integration tests that takes minutes. It starts before the others, so that the
 * run does not end with one long test on an idle machine.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@org.junit.jupiter.api.Order(1)
public @interface StartsFirst {}
