package io.sidetrack.connect.rig;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks a class of integration tests that reads every connector of the shared cluster, as the
 * console's overview, {@code wrap}, {@code forget} and {@code purge} do. It starts before all
 * others, because each test leaves its journals behind, and reading hundreds of them takes minutes
 * of the run's processor time.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@org.junit.jupiter.api.Order(0)
public @interface NeedsFewConnectors {}
