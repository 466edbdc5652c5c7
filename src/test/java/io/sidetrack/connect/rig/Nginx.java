package io.sidetrack.connect.rig;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The installed nginx on loopback, with {@code config/console/nginx.conf} as its only site. */
public final class Nginx implements AutoCloseable {
  /** One process is enough, and leaves no worker behind when it is killed. */
  private static final String MAIN_CONFIG =
      """
      daemon off;
      master_process off;
      pid nginx.pid;
      error_log stderr;
      events {}
      http {
        access_log off;
        client_body_temp_path body;
        proxy_temp_path proxy;
        fastcgi_temp_path fastcgi;
        scgi_temp_path scgi;
        uwsgi_temp_path uwsgi;
        include site.conf;
      }
      """;

  private final int port = Ports.free();
  private final ChildProcess process;

  /**
   * Starts nginx with a self-signed certificate, or skips the test if it is not installed.
   *
   * @param consoleOrigin where the console listens, such as {@code http://127.0.0.1:8080}
   * @param passwords the users who can sign in
   */
  public Nginx(String consoleOrigin, String secret, Map<String, String> passwords) {
    Path nginx = Programs.require("nginx");
    Path folder = Folders.scratch("nginx");
    createCertificate(folder);
    Unchecked.run(
        () -> {
          String site = Files.readString(ExampleConfigs.FOLDER.resolve("console/nginx.conf"));
          site = replace(site, "listen 443 ", "listen " + Ports.HOST + ":" + port + " ");
          site = replace(site, "http://127.0.0.1:8080", consoleOrigin);
          site = replace(site, "/etc/sidetrack", folder.toString());
          Files.writeString(folder.resolve("site.conf"), replace(site, "CHANGE-ME", secret));
          Files.writeString(folder.resolve("nginx.conf"), MAIN_CONFIG);
          Files.writeString(
              folder.resolve("htpasswd"),
              passwords.entrySet().stream()
                  .map(user -> user.getKey() + ":" + hash(user.getValue()) + "\n")
                  .collect(Collectors.joining()));
        });
    process =
        new ChildProcess(
            "nginx", List.of(nginx.toString(), "-p", folder + "/", "-c", folder + "/nginx.conf"));
    process.start(() -> Ports.accepts(port));
  }

  private static void createCertificate(Path folder) {
    Programs.run(
            List.of(
                Programs.require("openssl").toString(),
                "req",
                "-x509",
                "-nodes",
                "-newkey",
                "rsa:2048",
                "-subj",
                "/CN=" + Ports.HOST,
                "-keyout",
                folder + "/console.key",
                "-out",
                folder + "/console.crt"))
        .orThrow();
  }

  private static String hash(String password) {
    String openssl = Programs.require("openssl").toString();
    return Programs.run(List.of(openssl, "passwd", "-6", password)).orThrow().strip();
  }

  /** Fails if the example has changed, since nginx would otherwise use the example's addresses. */
  private static String replace(String example, String text, String replacement) {
    if (!example.contains(text)) {
      throw new IllegalStateException("config/console/nginx.conf no longer has: " + text);
    }
    return example.replace(text, replacement);
  }

  public String origin() {
    return "https://" + Ports.HOST + ":" + port;
  }

  @Override
  public void close() {
    process.close();
  }
}
