package io.sidetrack.connect.notify;

import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.Ports;
import io.sidetrack.connect.rig.Programs;
import io.sidetrack.connect.rig.Unchecked;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/** A self-signed certificate for 127.0.0.1, and for no name. */
final class LoopbackCertificate {
  static final Path PEM = Folders.scratch("tls").resolve("ca.pem");
  static final SSLContext SERVER = Unchecked.get(LoopbackCertificate::create);

  private static final String PASSWORD = "changeit";

  private LoopbackCertificate() {}

  static Socket serve(Socket client) throws IOException {
    return SERVER.getSocketFactory().createSocket(client, null, true);
  }

  private static SSLContext create() throws Exception {
    Path file = PEM.resolveSibling("server.p12");
    List<String> command = new ArrayList<>(List.of(Programs.JAVA.replaceAll("java$", "keytool")));
    command.addAll(List.of("-genkeypair", "-keyalg", "EC", "-alias", "server", "-dname", "O=Test"));
    command.addAll(List.of("-ext", "san=ip:" + Ports.HOST));
    command.addAll(List.of("-keystore", file.toString(), "-storepass", PASSWORD));
    Programs.run(command).orThrow();

    KeyStore store = KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
    String encoded =
        Base64.getMimeEncoder(64, new byte[] {'\n'})
            .encodeToString(store.getCertificate("server").getEncoded());
    Files.writeString(
        PEM, "-----BEGIN CERTIFICATE-----\n" + encoded + "\n-----END CERTIFICATE-----\n");
    KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    keys.init(store, PASSWORD.toCharArray());
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(keys.getKeyManagers(), null, null);
    return context;
  }
}
