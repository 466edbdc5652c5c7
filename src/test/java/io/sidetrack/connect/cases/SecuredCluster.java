package io.sidetrack.connect.cases;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.rig.Broker;
import io.sidetrack.connect.rig.ChildProcess;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.LocalBroker;
import io.sidetrack.connect.rig.MavenJars;
import io.sidetrack.connect.rig.Ports;
import io.sidetrack.connect.rig.Programs;
import io.sidetrack.connect.rig.Unchecked;
import io.sidetrack.connect.rig.Wait;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;

/**
 * A broker with SASL_SSL and ACLs, set up by running the commands in the manual. The rig and the
 * worker use its plaintext listener as a superuser, so the ACLs apply only to Sidetrack's clients.
 */
final class SecuredCluster implements AutoCloseable {
  static final String PASSWORD = UUID.randomUUID().toString();

  final LocalBroker broker;
  private final int port = Ports.free();
  private final Path folder = Folders.scratch("secured");

  SecuredCluster() {
    this(LocalBroker.builder());
  }

  SecuredCluster(LocalBroker.Builder builder) {
    Path keys = folder.resolve("broker.p12");
    createCertificate(keys, certificate());
    broker =
        builder
            .listener("SASL_SSL", port)
            .set("ssl.keystore.type", "PKCS12")
            .set("ssl.keystore.location", keys.toString())
            .set("ssl.keystore.password", PASSWORD)
            .set("sasl.enabled.mechanisms", "SCRAM-SHA-512")
            .set(
                "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config",
                "org.apache.kafka.common.security.scram.ScramLoginModule required;")
            .set("authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer")
            .set("super.users", "User:ANONYMOUS")
            .start();
    setPassword("sidetrack", PASSWORD);
    setPassword("oncall", PASSWORD);
    Folders.write(folder.resolve("sidetrack.properties"), settings("jaas"));
  }

  void setPassword(String user, String password) {
    ScramCredentialInfo scram = new ScramCredentialInfo(ScramMechanism.SCRAM_SHA_512, 4096);
    Unchecked.get(
        admin()
                .alterUserScramCredentials(
                    List.of(new UserScramCredentialUpsertion(user, scram, password)))
                .all()
            ::get);
  }

  /** The broker's certificate, as a PEM file. */
  Path certificate() {
    return folder.resolve("ca.pem");
  }

  /** Creates a certificate that is not the broker's, as a PEM file. */
  Path anotherCertificate() {
    Path pem = folder.resolve("another.pem");
    createCertificate(folder.resolve("another.p12"), pem);
    return pem;
  }

  private static void createCertificate(Path keys, Path pem) {
    keytool(
        keys,
        "-genkeypair",
        "-keyalg",
        "EC",
        "-dname",
        "CN=broker",
        "-ext",
        "san=ip:" + Ports.HOST);
    keytool(keys, "-exportcert", "-rfc", "-file", pem.toString());
  }

  private static void keytool(Path keys, String... arguments) {
    List<String> command =
        new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/keytool"));
    command.addAll(List.of(arguments));
    command.addAll(List.of("-keystore", keys.toString(), "-storepass", PASSWORD));
    Programs.run(command).orThrow();
  }

  String address() {
    return Ports.HOST + ":" + port;
  }

  /** The block of settings in production.md that starts with that text, pointed at this cluster. */
  Map<String, String> settings(String start) {
    String block =
        block(page("production.md"), "properties", start)
            .replace("kafka:9093", address())
            .replace("/etc/kafka", folder.toString())
            .replace("PASSWORD", PASSWORD);
    return block
        .lines()
        .map(line -> line.split("=", 2))
        .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
  }

  /** Runs the commands under a heading of the manual, with Kafka's own tools. */
  void follow(String page, String heading) {
    String text = page(page);
    String commands = block(text.substring(text.indexOf("# " + heading + "\n")), "sh", "");
    Path jars = MavenJars.of("org.apache.kafka:kafka-tools:" + Broker.VERSION);
    String tool =
        "'%s' %s -cp '%s/*' org.apache.kafka.tools."
            .formatted(Programs.JAVA, String.join(" ", ChildProcess.LIGHTWEIGHT_JVM_FLAGS), jars);
    String script =
        commands
            .replace("kafka-acls.sh", tool + "AclCommand")
            .replace("kafka-topics.sh", tool + "TopicCommand");
    Programs.run(
            List.of("sh", "-ec", script),
            Map.of("ADMIN", "--bootstrap-server " + broker.bootstrapServers()))
        .orThrow();
  }

  private static String page(String name) {
    return Unchecked.get(() -> Files.readString(Folders.PROJECT.resolve("docs").resolve(name)));
  }

  private static String block(String text, String language, String start) {
    String fence = "```" + language + "\n";
    assertThat(text).contains(fence + start);
    int from = text.indexOf(fence + start) + fence.length();
    return text.substring(from, text.indexOf("```", from));
  }

  List<AclBinding> acls() {
    return List.copyOf(Unchecked.get(admin().describeAcls(AclBindingFilter.ANY).values()::get));
  }

  void revoke(AclBinding acl) {
    Unchecked.get(admin().deleteAcls(List.of(acl.toFilter())).all()::get);
    Wait.patiently().until(() -> !acls().contains(acl));
  }

  void grant(AclBinding acl) {
    Unchecked.get(admin().createAcls(List.of(acl)).all()::get);
    Wait.patiently().until(() -> acls().contains(acl));
  }

  private Admin admin() {
    return broker.kafka().admin();
  }

  @Override
  public void close() {
    broker.close();
  }
}
