package io.sidetrack.connect.rig;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * Builds class paths that differ from the module's own, such as a worker's. Maven resolves each
 * class path once, into a cached folder of links to the local repository.
 */
public final class MavenJars {
  private static final String GOAL =
      "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:build-classpath";

  /** Debezium's POMs name other repositories, and Maven would ask those first. */
  private static final String CENTRAL_ONLY =
      """
      <settings><mirrors><mirror>
        <id>central-only</id><mirrorOf>*,!central</mirrorOf>
        <url>file:///dev/null</url><blocked>true</blocked>
      </mirror></mirrors></settings>
      """;

  private MavenJars() {}

  /**
   * Returns a folder with the jars of the given {@code group:artifact:version}s and of their
   * dependencies. Coordinates may go on with {@code :type:classifier}.
   */
  public static Path of(String... coordinates) {
    return without(List.of(), coordinates);
  }

  /** Like {@link #of}, but leaves out dependencies in the given groups. */
  public static Path without(List<String> groups, String... coordinates) {
    String pom = pom(groups, List.of(coordinates));
    String name = coordinates[0].substring(coordinates[0].indexOf(':') + 1).replace(':', '-');
    String digest = UUID.nameUUIDFromBytes(pom.getBytes(UTF_8)).toString().substring(0, 8);
    return Folders.cached(name + "-" + digest, folder -> resolve(pom, folder));
  }

  private static void resolve(String pom, Path folder) throws Exception {
    Path project = Folders.scratch("resolve");
    Path classPath = project.resolve("classpath");
    String home = System.getProperty("maven.home");
    List<String> command = new ArrayList<>();
    command.addAll(List.of(home == null ? "mvn" : home + "/bin/mvn", "-B", "-q", GOAL));
    command.add("--file=" + Files.writeString(project.resolve("pom.xml"), pom));
    command.add("--global-settings=" + Files.writeString(project.resolve("s.xml"), CENTRAL_ONLY));
    command.add("-Dmdep.outputFile=" + classPath);
    if (System.getProperty("maven.repo.local") != null) {
      command.add("-Dmaven.repo.local=" + System.getProperty("maven.repo.local"));
    }
    Programs.run(command, Map.of("JAVA_HOME", System.getProperty("java.home"))).orThrow();
    for (String jar : Files.readString(classPath).split(File.pathSeparator)) {
      Folders.link(Path.of(jar), folder);
    }
  }

  private static String pom(List<String> excludedGroups, List<String> coordinates) {
    String exclusions =
        excludedGroups.stream()
            .map(
                "<exclusion><groupId>%s</groupId><artifactId>*</artifactId></exclusion>"::formatted)
            .collect(joining());
    String dependency =
        """
        <dependency>
          <groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version>%s
          <exclusions>%s</exclusions>
        </dependency>
        """;
    return """
        <project>
          <modelVersion>4.0.0</modelVersion>
          <groupId>io.sidetrack</groupId><artifactId>rig</artifactId><version>0</version>
          <dependencies>%s</dependencies>
        </project>
        """
        .formatted(
            coordinates.stream()
                .map(coordinate -> coordinate.split(":"))
                .map(
                    part ->
                        dependency.formatted(
                            part[0], part[1], part[2], typeAndClassifier(part), exclusions))
                .collect(joining()));
  }

  private static String typeAndClassifier(String[] coordinate) {
    return coordinate.length > 3
        ? "<type>%s</type><classifier>%s</classifier>".formatted(coordinate[3], coordinate[4])
        : "";
  }
}
