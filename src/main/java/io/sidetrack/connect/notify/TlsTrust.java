package io.sidetrack.connect.notify;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.apache.kafka.common.config.ConfigException;

/** Decides which certificate authorities are trusted for webhooks and mail servers. */
final class TlsTrust {
  private static final int MAX_BYTES = 4 << 20;
  private static final Pattern CERTIFICATE =
      Pattern.compile("-----BEGIN CERTIFICATE-----[^-]*+-----END CERTIFICATE-----");

  private TlsTrust() {}

  /**
   * Returns a context that trusts the authorities in a PEM file, or the JVM's authorities if {@code
   * file} is empty.
   *
   * @param key the setting that names the file, for error messages
   * @throws ConfigException if the file cannot be read or has no valid certificate
   */
  static SSLContext createSslContext(String key, String file) {
    try {
      if (file.isEmpty()) {
        return SSLContext.getDefault();
      }
      TrustManagerFactory managers =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      managers.init(readAuthorities(Path.of(file)));
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(null, managers.getTrustManagers(), null);
      return context;
    } catch (IOException | InvalidPathException e) {
      throw new ConfigException(key, file, "this worker cannot read the file: " + e);
    } catch (GeneralSecurityException e) {
      throw new ConfigException(key, file, e.getMessage());
    }
  }

  private static KeyStore readAuthorities(Path file) throws IOException, GeneralSecurityException {
    byte[] bytes;
    try (InputStream in = Files.newInputStream(file)) {
      bytes = in.readNBytes(MAX_BYTES + 1);
    }
    if (bytes.length > MAX_BYTES) {
      throw new CertificateException(
          "the file is over 4 MiB, which is too large for a list of certificates. Check the path.");
    }
    KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
    store.load(null, null);
    Matcher pem = CERTIFICATE.matcher(new String(bytes, ISO_8859_1));
    while (pem.find()) {
      // White space around each line is removed, because a file that was pasted together often has
      // indented or padded lines.
      String clean = pem.group().replaceAll("\\s*\\R\\s*", "\n");
      store.setCertificateEntry(
          "authority-" + store.size(),
          CertificateFactory.getInstance("X.509")
              .generateCertificate(new ByteArrayInputStream(clean.getBytes(ISO_8859_1))));
    }
    if (store.size() == 0) {
      throw new CertificateException(
          "the file has no -----BEGIN CERTIFICATE----- block. Save it as PEM, in ASCII or UTF-8.");
    }
    return store;
  }
}
