package io.sidetrack.connect;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Holds the table of packages in docs/architecture.md true. */
class ArchitectureTest {
  private static final String ROOT = "io.sidetrack.connect";
  private static final Pattern ROW =
      Pattern.compile("(?m)^\\| `(\\w+)` \\|[^|\\n]*\\|([^|\\n]*)\\|$");
  private static final Pattern PART_ROW =
      Pattern.compile("(?m)^\\| `(delivery(?:\\.\\w+)?)` \\|[^|]*\\|$");
  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages(ROOT);

  @Test
  void eachPackageUsesExactlyWhatTheTableSays() throws IOException {
    Map<String, Set<String>> documented = new TreeMap<>();
    for (Matcher row = ROW.matcher(Files.readString(Path.of("docs/architecture.md")));
        row.find(); ) {
      Set<String> uses = new TreeSet<>(List.of(row.group(2).split("\\W+")));
      uses.remove("");
      documented.put(row.group(1), uses);
    }

    assertThat(actualUses()).isEqualTo(documented);
  }

  @Test
  void noPackageComesBackToItself() {
    Map<String, Set<String>> left = actualUses();
    while (left.values().removeIf(uses -> Collections.disjoint(uses, left.keySet()))) {
      left.values().forEach(uses -> uses.retainAll(left.keySet()));
    }

    assertThat(left).isEmpty();
  }

  @Test
  void eachPartOfDeliveryUsesOnlyThePartsBelowItInTheTable() throws IOException {
    List<String> parts =
        PART_ROW
            .matcher(Files.readString(Path.of("docs/architecture.md")))
            .results()
            .map(row -> ROOT + "." + row.group(1))
            .toList();

    for (JavaClass type : CLASSES.that(resideInAPackage(ROOT + ".delivery.."))) {
      int own = parts.indexOf(type.getPackageName());
      assertThat(own).as("the row of %s", type.getPackageName()).isNotNegative();
      assertThat(type.getDirectDependenciesFromSelf())
          .map(dependency -> dependency.getTargetClass().getPackageName())
          .as("what %s uses", type.getName())
          .noneMatch(parts.subList(0, own)::contains);
    }
  }

  @Test
  void deliveryHasNoThreadsClocksOrKafkaClients() {
    noClasses()
        .that()
        .resideInAPackage(ROOT + ".delivery..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.apache.kafka.clients..", "org.apache.kafka.connect.sink..")
        .orShould()
        .dependOnClassesThat()
        .areAssignableTo(java.util.concurrent.Executor.class)
        .orShould()
        .callMethod(Thread.class, "start")
        .orShould()
        .callMethod(Thread.class, "sleep", long.class)
        .orShould()
        .callMethod(System.class, "currentTimeMillis")
        .orShould()
        .callMethod(System.class, "nanoTime")
        .check(CLASSES);
  }

  /** The entry points in the root package may use anything, and are left out. */
  private static Map<String, Set<String>> actualUses() {
    Map<String, Set<String>> uses = new TreeMap<>();
    for (JavaClass type : CLASSES) {
      String from = packageOf(type);
      if (!from.isEmpty()) {
        Set<String> used = uses.computeIfAbsent(from, name -> new TreeSet<>());
        type.getDirectDependenciesFromSelf().stream()
            .map(Dependency::getTargetClass)
            .map(ArchitectureTest::packageOf)
            .filter(to -> !to.isEmpty() && !to.equals(from))
            .forEach(used::add);
      }
    }
    return uses;
  }

  private static String packageOf(JavaClass type) {
    String name = type.getPackageName();
    return name.startsWith(ROOT + ".") ? name.substring(ROOT.length() + 1).split("\\.")[0] : "";
  }
}
