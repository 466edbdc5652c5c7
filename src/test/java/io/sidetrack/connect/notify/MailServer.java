package io.sidetrack.connect.notify;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.icegreen.greenmail.util.GreenMail;
import com.icegreen.greenmail.util.ServerSetup;
import io.sidetrack.connect.rig.Ports;
import io.sidetrack.connect.rig.Unchecked;
import jakarta.mail.internet.MimeMessage;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * A GreenMail server behind a proxy that demands TLS, because GreenMail has no STARTTLS. It is down
 * until {@link #start}.
 */
final class MailServer implements AutoCloseable {
  static final String PASSWORD = "m4il-s3cret";

  private final int port = Ports.free();
  private final int plainPort = Ports.free();
  private final GreenMail mail;
  private final String security;
  private ServerSocket tlsProxy;

  /** Takes {@code starttls} or {@code tls}. */
  MailServer(String security) {
    this.security = security;
    ServerSetup setup = new ServerSetup(plainPort, Ports.HOST, ServerSetup.PROTOCOL_SMTP);
    setup.setServerStartupTimeout(60_000);
    mail = new GreenMail(setup);
  }

  MailServer start() {
    mail.start();
    mail.setUser("sidetrack@example.com", "sidetrack", PASSWORD);
    tlsProxy = Unchecked.get(() -> new ServerSocket(port, 10, InetAddress.getByName(Ports.HOST)));
    inBackground(
        () -> {
          while (true) {
            Socket client = tlsProxy.accept();
            inBackground(() -> serve(client));
          }
        });
    return this;
  }

  /** The notifier's settings for this server. */
  Map<String, String> settings() {
    return new TreeMap<>(
        Map.of(
            "email.from",
            "sidetrack@example.com",
            "smtp.host",
            Ports.HOST,
            "smtp.port",
            Integer.toString(port),
            "smtp.security",
            security,
            "smtp.username",
            "sidetrack",
            "smtp.password",
            PASSWORD,
            "ssl.ca.location",
            LoopbackCertificate.PEM.toString()));
  }

  /** GreenMail's own port, which offers no TLS. */
  String plainPort() {
    return Integer.toString(plainPort);
  }

  List<MimeMessage> received() {
    return List.of(mail.getReceivedMessages());
  }

  static String text(MimeMessage message) {
    return Unchecked.get(() -> (String) message.getContent()).replace("\r\n", "\n");
  }

  private void serve(Socket client) throws IOException {
    try (client;
        Socket backend = new Socket(Ports.HOST, plainPort)) {
      if (security.equals("starttls")) {
        say(client, readLine(backend));
        readLine(client);
        say(client, "250-localhost\r\n250 STARTTLS");
        if (!readLine(client).equals("STARTTLS")) {
          say(client, "530 Must issue a STARTTLS command first");
          return;
        }
        say(client, "220 Go ahead");
      }
      Socket secure = LoopbackCertificate.serve(client);
      inBackground(() -> backend.getInputStream().transferTo(secure.getOutputStream()));
      secure.getInputStream().transferTo(backend.getOutputStream());
    }
  }

  private static void say(Socket socket, String line) throws IOException {
    socket.getOutputStream().write((line + "\r\n").getBytes(US_ASCII));
  }

  /** Reads without a buffer, so that it consumes no byte of the TLS handshake that follows. */
  private static String readLine(Socket socket) throws IOException {
    InputStream in = socket.getInputStream();
    StringBuilder line = new StringBuilder();
    for (int c = in.read(); c != '\n' && c >= 0; c = in.read()) {
      line.append((char) c);
    }
    return line.toString().strip();
  }

  private interface SocketWork {
    void run() throws IOException;
  }

  private static void inBackground(SocketWork work) {
    Thread thread =
        new Thread(
            () -> {
              try {
                work.run();
              } catch (IOException closed) {
                // Either side may hang up, and some tests are about that.
              }
            });
    thread.setDaemon(true);
    thread.start();
  }

  @Override
  public void close() {
    if (tlsProxy != null) {
      Unchecked.run(tlsProxy::close);
      mail.stop();
    }
  }
}
