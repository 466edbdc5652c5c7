package io.sidetrack.connect.packaging;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.PluginPath;
import io.sidetrack.connect.rig.Unchecked;
import io.sidetrack.connect.version.Version;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.jar.JarFile;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.zip.ZipEntry;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.objectweb.asm.ClassReader;

/** What is in the Hub archive, and what must not be. */
class ArchiveIT {
  private static final String OURS = "io/sidetrack/connect/";
  private static final String SHADED = "io/sidetrack/shaded/";
  private static final int CONSTANT_STRING = 8;

  private static Path root;
  private static JarFile jar;
  private static Set<String> classes;

  @BeforeAll
  static void unpack() throws IOException {
    Path folder = Folders.scratch("archive");
    PluginPath.unzip(PluginPath.ARCHIVE, folder);
    assertThat(Folders.list(folder)).hasSize(1);
    root = Folders.list(folder).get(0);
    assertThat(Folders.list(root.resolve("lib"))).hasSize(1);
    jar = new JarFile(Folders.list(root.resolve("lib")).get(0).toFile());
    classes = classesIn(jar);
  }

  @AfterAll
  static void close() throws IOException {
    jar.close();
  }

  @Test
  void hasTheHubLayout() throws IOException {
    JsonNode manifest = new ObjectMapper().readTree(root.resolve("manifest.json").toFile());
    String name =
        String.join(
            "-",
            manifest.at("/owner/username").asText(),
            manifest.path("name").asText(),
            Version.CURRENT);

    assertThat(manifest.path("version").asText()).isEqualTo(Version.CURRENT);
    assertThat(PluginPath.ARCHIVE).hasFileName(name + ".zip");
    assertThat(root).hasFileName(name);
    assertThat(root.resolve(manifest.path("logo").asText())).isNotEmptyFile();
    assertThat(root.resolve("doc/LICENSE")).content().contains("Apache License");
    assertThat(root.resolve("doc/THIRD-PARTY.md")).isNotEmptyFile();
  }

  @Test
  void everyClassIsOursOrRelocated() {
    Pattern unwanted =
        Pattern.compile(
            "org/apache/kafka/|org/slf4j/|sidetrack/connect/(cli|console)/"
                + "|apicurio/.*/\\w+Converter\\.class");

    assertThat(classes).filteredOn(c -> !c.startsWith(OURS) && !c.startsWith(SHADED)).isEmpty();
    assertThat(classes).filteredOn(unwanted.asPredicate()).isEmpty();
  }

  @Test
  void ourCodeUsesOnlyWhatTheJarOrAWorkerHas() {
    Pattern provided =
        Pattern.compile("(javax?|org\\.apache\\.kafka|org\\.slf4j|org\\.jspecify)\\..*");
    Set<String> used =
        new ClassFileImporter()
            .withImportOption(location -> location.contains(OURS)).importJar(jar).stream()
                .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
                .map(dependency -> dependency.getTargetClass().getBaseComponentType())
                .filter(type -> !type.isPrimitive() && !type.isAnnotation())
                .map(JavaClass::getName)
                .filter(provided.asMatchPredicate().negate())
                .map(name -> name.replace('.', '/') + ".class")
                .collect(toSet());

    assertThat(used).isNotEmpty().filteredOn(name -> !classes.contains(name)).isEmpty();
  }

  /** A rule for a sink's Jackson exception, say, would silently never match. */
  @Test
  void relocationRewroteNoneOfOurStrings() throws IOException {
    for (String name : classes.stream().filter(c -> c.startsWith(OURS)).toList()) {
      ClassReader reader = new ClassReader(jar.getInputStream(jar.getEntry(name)));
      char[] buffer = new char[reader.getMaxStringLength()];
      for (int i = 1; i < reader.getItemCount(); i++) {
        int at = reader.getItem(i);
        if (at > 0 && reader.readByte(at - 1) == CONSTANT_STRING) {
          assertThat(reader.readUTF8(at, buffer).replace('.', '/')).as(name).doesNotContain(SHADED);
        }
      }
    }
  }

  @Test
  void everyClassThatAResourceNamesIsThere() throws IOException {
    Pattern className = Pattern.compile("(?m)(?<=^|handler=)[a-z]+(\\.[\\w$]+)+");
    List<? extends ZipEntry> resources =
        jar.stream().filter(e -> e.getName().matches("META-INF/services/.+|.*\\.mailcap")).toList();

    assertThat(resources).hasSizeGreaterThan(5);
    for (ZipEntry resource : resources) {
      String text = new String(jar.getInputStream(resource).readAllBytes(), StandardCharsets.UTF_8);
      assertThat(className.matcher(text).results().map(MatchResult::group))
          .as(resource.getName())
          .isNotEmpty()
          .allMatch(name -> classes.contains(name.replace('.', '/') + ".class"));
    }
  }

  @Test
  void theNoticesNameExactlyWhatIsBundled() throws IOException {
    String[] tables = Files.readString(root.resolve("doc/THIRD-PARTY.md")).split("## In the CLI");
    String classPath = Files.readString(Folders.TARGET.resolve("runtime.classpath"));
    List<Path> cli = Arrays.stream(classPath.split(File.pathSeparator)).map(Path::of).toList();
    List<Path> plugin = cli.stream().filter(ArchiveIT::isBundled).toList();

    assertThat(groupsNamedIn(tables[0])).containsExactlyInAnyOrderElementsOf(groupsOf(plugin));
    assertThat(groupsNamedIn(tables[0] + tables[1]))
        .containsExactlyInAnyOrderElementsOf(groupsOf(cli));
  }

  private static boolean isBundled(Path library) {
    return Unchecked.get(
        () -> {
          try (JarFile file = new JarFile(library.toFile())) {
            return classesIn(file).stream().anyMatch(name -> classes.contains(SHADED + name));
          }
        });
  }

  private static List<String> groupsNamedIn(String markdown) {
    return Pattern.compile("(?m)^\\| `(.+?)`")
        .matcher(markdown)
        .results()
        .map(row -> row.group(1))
        .toList();
  }

  /** A jar lies at GROUP/ARTIFACT/VERSION/FILE in the local repository. */
  private static Set<String> groupsOf(List<Path> libraries) {
    Path repository = Path.of(System.getProperty("maven.repo.local"));
    return libraries.stream()
        .map(library -> repository.relativize(library).getParent().getParent().getParent())
        .map(group -> group.toString().replace(File.separatorChar, '.'))
        .collect(toSet());
  }

  private static Set<String> classesIn(JarFile file) {
    return file.stream().map(ZipEntry::getName).filter(n -> n.endsWith(".class")).collect(toSet());
  }
}
