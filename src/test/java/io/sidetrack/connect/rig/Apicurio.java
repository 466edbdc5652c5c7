package io.sidetrack.connect.rig;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Apicurio Registry, a real schema registry that keeps its schemas in memory. */
public final class Apicurio {
  /**
   * For a test's {@code @ResourceLock}. Two registrations at once can fail on a lock in the
   * registry's in-memory database.
   */
  public static final String LOCK = "apicurio";

  private static final String VERSION = "2.3.1.Final";

  private static Apicurio shared;

  private final int port = Ports.free();

  private Apicurio() {
    List<String> command = new ArrayList<>(List.of(Programs.JAVA, "-XX:-UsePerfData"));
    command.addAll(ChildProcess.LIGHTWEIGHT_JVM_FLAGS);
    command.add("-Dquarkus.http.host=" + Ports.HOST);
    command.add("-Dquarkus.http.port=" + port);
    command.add("-jar");
    command.add(install().resolve("apicurio-registry-app-" + VERSION + "-runner.jar").toString());
    new ChildProcess("apicurio", command)
        .start(() -> api().send("/subjects", null).status() == 200);
  }

  /**
   * The one instance of this JVM, which starts on first use. Tests must use their own subjects. The
   * same text always has the same id, whatever its references, so a schema with references needs a
   * text of its own too.
   */
  public static synchronized Apicurio shared() {
    if (shared == null) {
      shared = new Apicurio();
    }
    return shared;
  }

  /** The base URL of its Confluent-compatible API. */
  public String url() {
    return "http://" + Ports.HOST + ":" + port + "/apis/ccompat/v6";
  }

  public RegistryApi api() {
    return new RegistryApi(url());
  }

  private static Path install() {
    Path download =
        MavenJars.without(
            List.of("*"), "io.apicurio:apicurio-registry-app:" + VERSION + ":tar.gz:all");
    String archive = Folders.list(download).get(0).toString();
    return Folders.cached(
        "apicurio-registry-" + VERSION,
        folder -> Programs.run(List.of("tar", "-xzf", archive, "-C", folder.toString())).orThrow());
  }
}
