package io.sidetrack.connect;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.stream.Collectors.toCollection;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.dependencies.SliceAssignment;
import com.tngtech.archunit.library.dependencies.SliceIdentifier;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Checks the rules and the tables of packages in docs/architecture.md against the code. */
class ArchitectureTest {
  private static final String ROOT = "io.sidetrack.connect";

  /** The name under which the table lists the classes of the root package. */
  private static final String ROOT_ROW = "connect";

  private static final Pattern TOP_LEVEL_ROW =
      Pattern.compile("(?m)^\\| `(\\w+)` \\|[^|\\n]*\\|([^|\\n]*)\\|$");
  private static final Pattern SUBPACKAGE_ROW =
      Pattern.compile("(?m)^\\| `([a-z.]+)` \\|[^|\\n]*\\|$");

  /**
   * The Kafka packages that Sidetrack may use: those that Kafka's Javadoc publishes, without their
   * subpackages.
   */
  private static final String[] KAFKA_PUBLIC_PACKAGES =
      Stream.of(
              "clients.admin",
              "clients.consumer",
              "clients.producer",
              "common",
              "common.acl",
              "common.config",
              "common.errors",
              "common.header",
              "common.resource",
              "common.serialization",
              "connect.components",
              "connect.connector",
              "connect.data",
              "connect.errors",
              "connect.header",
              "connect.sink",
              "connect.source",
              "connect.storage",
              "connect.transforms",
              "connect.transforms.predicates")
          .map(name -> "org.apache.kafka." + name)
          .toArray(String[]::new);

  /**
   * These classes are outside the published packages, but cannot move. Public methods return the
   * first two, and users' configs name the third.
   */
  private static final Set<String> KAFKA_PUBLIC_CLASSES =
      Set.of(
          "org.apache.kafka.common.config.types.Password",
          "org.apache.kafka.common.record.TimestampType",
          "org.apache.kafka.connect.json.JsonConverter");

  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages(ROOT);

  @Test
  void eachPackageUsesExactlyWhatTheTableSays() throws IOException {
    Map<String, Set<String>> documented = new TreeMap<>();
    for (MatchResult row : rows(TOP_LEVEL_ROW)) {
      Set<String> uses = new TreeSet<>(List.of(row.group(2).split("\\W+")));
      uses.remove("");
      documented.put(row.group(1), uses);
    }

    Map<String, Set<String>> actual = new TreeMap<>();
    for (JavaClass type : CLASSES) {
      String from = topLevelPackageOf(type);
      Set<String> uses = actual.computeIfAbsent(from, name -> new TreeSet<>());
      ownClassesUsedBy(type).map(ArchitectureTest::topLevelPackageOf).forEach(uses::add);
      uses.remove(from);
    }

    assertThat(actual).isEqualTo(documented);
  }

  @Test
  void eachSubpackageUsesOnlyTheRowsBelowItInItsTable() throws IOException {
    List<String> rows =
        rows(SUBPACKAGE_ROW).stream().map(row -> ROOT + "." + row.group(1)).toList();
    Set<String> withSubpackages =
        CLASSES.stream()
            .filter(type -> !type.getPackageName().equals(ROOT))
            .filter(type -> !type.getPackageName().equals(ROOT + "." + topLevelPackageOf(type)))
            .map(ArchitectureTest::topLevelPackageOf)
            .collect(toCollection(TreeSet::new));
    List<JavaClass> classes =
        CLASSES.stream().filter(type -> withSubpackages.contains(topLevelPackageOf(type))).toList();

    assertThat(rows).hasSameElementsAs(classes.stream().map(JavaClass::getPackageName).toList());
    for (JavaClass type : classes) {
      List<String> above = rows.subList(0, rows.indexOf(type.getPackageName()));
      assertThat(ownClassesUsedBy(type))
          .filteredOn(used -> topLevelPackageOf(used).equals(topLevelPackageOf(type)))
          .as("what %s uses", type.getName())
          .noneMatch(used -> above.contains(used.getPackageName()));
    }
  }

  @Test
  void packagesHaveNoCycleAtAnyDepth() {
    CLASSES.stream()
        .map(JavaClass::getPackageName)
        .distinct()
        .forEach(
            parent ->
                slices()
                    .assignedFrom(new ChildrenOf(parent))
                    .should()
                    .beFreeOfCycles()
                    .check(CLASSES));
  }

  @Test
  void noTwoClassesShareASimpleName() {
    assertThat(CLASSES)
        .filteredOn(JavaClass::isTopLevelClass)
        .map(JavaClass::getSimpleName)
        .filteredOn(name -> !name.equals("package-info"))
        .doesNotHaveDuplicates();
  }

  @Test
  void onlyKafkasPublicApiIsUsed() {
    assertThat(CLASSES.stream().flatMap(ArchitectureTest::classesUsedBy).distinct())
        .filteredOn(resideInAPackage("org.apache.kafka.."))
        .isNotEmpty()
        .filteredOn(resideInAnyPackage(KAFKA_PUBLIC_PACKAGES).negate())
        .map(JavaClass::getName)
        .isSubsetOf(KAFKA_PUBLIC_CLASSES);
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

  /** One slice for the parent's own classes, and one for each child with all that lies below it. */
  private record ChildrenOf(String parent) implements SliceAssignment {
    @Override
    public SliceIdentifier getIdentifierOf(JavaClass type) {
      String name = type.getPackageName();
      if (name.equals(parent)) {
        return SliceIdentifier.of(parent);
      }
      return name.startsWith(parent + ".")
          ? SliceIdentifier.of(childOf(parent, name))
          : SliceIdentifier.ignore();
    }

    @Override
    public String getDescription() {
      return parent + " and its subpackages";
    }
  }

  private static List<MatchResult> rows(Pattern row) throws IOException {
    return row.matcher(Files.readString(Path.of("docs/architecture.md"))).results().toList();
  }

  private static Stream<JavaClass> classesUsedBy(JavaClass type) {
    return type.getDirectDependenciesFromSelf().stream()
        .map(dependency -> dependency.getTargetClass().getBaseComponentType());
  }

  private static Stream<JavaClass> ownClassesUsedBy(JavaClass type) {
    return classesUsedBy(type).filter(resideInAPackage(ROOT + ".."));
  }

  private static String topLevelPackageOf(JavaClass type) {
    return type.getPackageName().equals(ROOT) ? ROOT_ROW : childOf(ROOT, type.getPackageName());
  }

  private static String childOf(String parent, String descendant) {
    return descendant.substring(parent.length() + 1).split("\\.")[0];
  }
}
