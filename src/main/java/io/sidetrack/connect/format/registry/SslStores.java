package io.sidetrack.connect.format.registry;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.apache.kafka.common.config.SslConfigs.SSL_KEYSTORE_CERTIFICATE_CHAIN_CONFIG;
import static org.apache.kafka.common.config.SslConfigs.SSL_KEYSTORE_KEY_CONFIG;
import static org.apache.kafka.common.config.SslConfigs.SSL_KEYSTORE_LOCATION_CONFIG;
import static org.apache.kafka.common.config.SslConfigs.SSL_KEYSTORE_PASSWORD_CONFIG;
import static org.apache.kafka.common.config.SslConfigs.SSL_KEYSTORE_TYPE_CONFIG;
import static org.apache.kafka.common.config.SslConfigs.SSL_KEY_PASSWORD_CONFIG;
import static org.apache.kafka.common.config.SslConfigs.SSL_PROTOCOL_CONFIG;
import static org.apache.kafka.common.config.SslConfigs.SSL_TRUSTSTORE_CERTIFICATES_CONFIG;
import static org.apache.kafka.common.config.SslConfigs.SSL_TRUSTSTORE_LOCATION_CONFIG;
import static org.apache.kafka.common.config.SslConfigs.SSL_TRUSTSTORE_PASSWORD_CONFIG;
import static org.apache.kafka.common.config.SslConfigs.SSL_TRUSTSTORE_TYPE_CONFIG;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.security.NoSuchAlgorithmException;
import java.security.PrivateKey;
import java.security.UnrecoverableKeyException;
import java.security.cert.Certificate;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.types.Password;
import org.jspecify.annotations.Nullable;

/**
 * Loads the key store and the trust store that Kafka-style {@code ssl.*} settings describe. Kafka's
 * own loader is not part of its public API, so this class uses only the JDK.
 *
 * <p>The settings of the two stores mean what they mean to a Kafka client. A store is a file of any
 * type that the JVM knows (JKS, PKCS12), a PEM file, or PEM text in the setting itself. An empty
 * setting counts as set, since a store can have an empty password. With no trust store the JVM's
 * certificate authorities are trusted, and with no key store the client offers no certificate. The
 * security provider, the key and trust manager algorithms, the enabled protocols and the cipher
 * suites are always the JVM's defaults.
 *
 * <p>Every mistake is a {@link ConfigException} that names the setting and the fix. Its message may
 * name a file, and never quotes a password or a key.
 */
public final class SslStores {
  private static final String PEM = "PEM";

  private final String prefix;
  private final Map<String, Object> values;

  /**
   * @param prefix the text before {@code ssl.} in each setting's name, so that errors can give a
   *     setting's full name
   * @param settings the settings, with the prefix removed from their names
   */
  SslStores(String prefix, Map<String, ?> settings) {
    this.prefix = prefix;
    values = new ConfigDef().withClientSslSupport().parse(settings);
  }

  /** Loads both stores, and returns a context that uses them. */
  public static SSLContext createContext(String prefix, Map<String, ?> settings) {
    SslStores stores = new SslStores(prefix, settings);
    try {
      SSLContext context = stores.newContext();
      context.init(stores.loadKeyManagers(), stores.loadTrustManagers(), null);
      return context;
    } catch (IOException | GeneralSecurityException e) {
      throw new ConfigException("Cannot set up TLS: " + e + ". Check " + prefix + "ssl.*.");
    }
  }

  private SSLContext newContext() {
    try {
      return SSLContext.getInstance(settingText(SSL_PROTOCOL_CONFIG));
    } catch (NoSuchAlgorithmException e) {
      throw newConfigException(
          "%s is a protocol that this JVM lacks. Try TLSv1.3.", SSL_PROTOCOL_CONFIG);
    }
  }

  KeyManager[] loadKeyManagers() throws IOException, GeneralSecurityException {
    KeyManagerFactory factory =
        KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    String passwordKey =
        isSet(SSL_KEY_PASSWORD_CONFIG) ? SSL_KEY_PASSWORD_CONFIG : SSL_KEYSTORE_PASSWORD_CONFIG;
    try {
      factory.init(loadKeyStore(), password(passwordKey));
    } catch (UnrecoverableKeyException e) {
      throw newConfigException(
          "%s does not unlock the private key in %s. Set %s to the key's own password.",
          passwordKey, SSL_KEYSTORE_LOCATION_CONFIG, SSL_KEY_PASSWORD_CONFIG);
    }
    return factory.getKeyManagers();
  }

  TrustManager[] loadTrustManagers() throws IOException, GeneralSecurityException {
    TrustManagerFactory factory =
        TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    factory.init(loadTrustStore());
    return factory.getTrustManagers();
  }

  private @Nullable KeyStore loadKeyStore() throws IOException, GeneralSecurityException {
    requireIfSet(SSL_KEYSTORE_KEY_CONFIG, SSL_KEYSTORE_CERTIFICATE_CHAIN_CONFIG);
    requireIfSet(SSL_KEYSTORE_CERTIFICATE_CHAIN_CONFIG, SSL_KEYSTORE_KEY_CONFIG);
    if (isSet(SSL_KEYSTORE_KEY_CONFIG)) {
      checkInlinePem(
          SSL_KEYSTORE_KEY_CONFIG, SSL_KEYSTORE_TYPE_CONFIG, SSL_KEYSTORE_LOCATION_CONFIG);
      return buildPemKeyStore(
          readInlinePem(SSL_KEYSTORE_KEY_CONFIG),
          readInlinePem(SSL_KEYSTORE_CERTIFICATE_CHAIN_CONFIG));
    }
    requireIfSet(SSL_KEYSTORE_PASSWORD_CONFIG, SSL_KEYSTORE_LOCATION_CONFIG);
    if (!isSet(SSL_KEYSTORE_LOCATION_CONFIG)) {
      return null;
    }
    if (isPem(SSL_KEYSTORE_TYPE_CONFIG)) {
      PemText file = readPemFile(SSL_KEYSTORE_LOCATION_CONFIG);
      return buildPemKeyStore(file, file);
    }
    if (!isSet(SSL_KEYSTORE_PASSWORD_CONFIG)) {
      throw newConfigException(
          "%s is set, so set %s too. For a PEM file, set %s to PEM instead.",
          SSL_KEYSTORE_LOCATION_CONFIG, SSL_KEYSTORE_PASSWORD_CONFIG, SSL_KEYSTORE_TYPE_CONFIG);
    }
    return loadStoreFile(
        SSL_KEYSTORE_LOCATION_CONFIG, SSL_KEYSTORE_TYPE_CONFIG, SSL_KEYSTORE_PASSWORD_CONFIG);
  }

  private @Nullable KeyStore loadTrustStore() throws IOException, GeneralSecurityException {
    if (isSet(SSL_TRUSTSTORE_CERTIFICATES_CONFIG)) {
      checkInlinePem(
          SSL_TRUSTSTORE_CERTIFICATES_CONFIG,
          SSL_TRUSTSTORE_TYPE_CONFIG,
          SSL_TRUSTSTORE_LOCATION_CONFIG);
      return buildPemTrustStore(readInlinePem(SSL_TRUSTSTORE_CERTIFICATES_CONFIG));
    }
    requireIfSet(SSL_TRUSTSTORE_PASSWORD_CONFIG, SSL_TRUSTSTORE_LOCATION_CONFIG);
    if (!isSet(SSL_TRUSTSTORE_LOCATION_CONFIG)) {
      return null;
    }
    if (isPem(SSL_TRUSTSTORE_TYPE_CONFIG)) {
      return buildPemTrustStore(readPemFile(SSL_TRUSTSTORE_LOCATION_CONFIG));
    }
    return loadStoreFile(
        SSL_TRUSTSTORE_LOCATION_CONFIG, SSL_TRUSTSTORE_TYPE_CONFIG, SSL_TRUSTSTORE_PASSWORD_CONFIG);
  }

  private KeyStore buildPemKeyStore(PemText keyText, PemText chainText)
      throws IOException, GeneralSecurityException {
    if (isSet(SSL_KEYSTORE_PASSWORD_CONFIG)) {
      throw newConfigException(
          "A PEM key store has no password. Remove %s, and use %s if the key is encrypted.",
          SSL_KEYSTORE_PASSWORD_CONFIG, SSL_KEY_PASSWORD_CONFIG);
    }
    char[] password = password(SSL_KEY_PASSWORD_CONFIG);
    PrivateKey key = keyText.parsePrivateKey(password, prefix + SSL_KEY_PASSWORD_CONFIG);
    List<Certificate> chain = chainText.parseCertificates();
    KeyStore store = emptyStore();
    try {
      store.setKeyEntry("client", key, password, chain.toArray(Certificate[]::new));
    } catch (KeyStoreException e) {
      throw chainText.newConfigException(
          "cannot be used as a certificate chain (%s). Put the client's certificate first, and each issuer after the certificate that it signed."
              .formatted(e.getMessage()));
    }
    return store;
  }

  private KeyStore buildPemTrustStore(PemText text) throws IOException, GeneralSecurityException {
    if (isSet(SSL_TRUSTSTORE_PASSWORD_CONFIG)) {
      throw newConfigException(
          "A PEM trust store has no password. Remove %s.", SSL_TRUSTSTORE_PASSWORD_CONFIG);
    }
    KeyStore store = emptyStore();
    for (Certificate authority : text.parseCertificates()) {
      store.setCertificateEntry("authority-" + store.size(), authority);
    }
    return store;
  }

  private static KeyStore emptyStore() throws IOException, GeneralSecurityException {
    KeyStore store = KeyStore.getInstance("PKCS12");
    store.load(null, null);
    return store;
  }

  /** Loads a JKS or PKCS12 file. Without a password, the JDK skips the file's integrity check. */
  private KeyStore loadStoreFile(String locationKey, String typeKey, String passwordKey) {
    byte[] bytes = readFile(locationKey);
    try {
      KeyStore store = KeyStore.getInstance(settingText(typeKey));
      store.load(new ByteArrayInputStream(bytes), password(passwordKey));
      return store;
    } catch (KeyStoreException e) {
      throw newConfigException(
          "%s is an unknown type. Use JKS, PKCS12 or PEM, in capitals.", typeKey);
    } catch (IOException | GeneralSecurityException e) {
      if (e.getCause() instanceof UnrecoverableKeyException) {
        throw newConfigException(
            "%s is not the password of the file in %s.", passwordKey, locationKey);
      }
      throw new ConfigException(
          "The file in %s is not a %s store (%s). Set %s to the file's type: JKS, PKCS12 or PEM."
              .formatted(prefix + locationKey, settingText(typeKey), e, prefix + typeKey));
    }
  }

  private PemText readInlinePem(String key) {
    return new PemText(prefix + key, settingText(key));
  }

  private PemText readPemFile(String locationKey) {
    return new PemText(
        "The file in " + prefix + locationKey, new String(readFile(locationKey), ISO_8859_1));
  }

  private byte[] readFile(String locationKey) {
    String location = settingText(locationKey);
    if (location.isEmpty()) {
      throw newConfigException(
          "%s is empty. Give the path of a file, or remove the setting.", locationKey);
    }
    if (location.contains("-----BEGIN")) {
      // Reject PEM text before trying to open it as a path. The JDK's error for a bad path would
      // quote the text, which may be a private key.
      throw newConfigException("%s holds PEM text, but must be the path of a file.", locationKey);
    }
    try {
      return Files.readAllBytes(Path.of(location));
    } catch (IOException | InvalidPathException e) {
      throw new ConfigException(
          "Cannot read the file in %s (%s). Each machine that uses the setting needs a readable copy at that path."
              .formatted(prefix + locationKey, e));
    }
  }

  private void checkInlinePem(String inlineKey, String typeKey, String locationKey) {
    if (!isPem(typeKey)) {
      throw newConfigException("%s is set, so set %s to PEM.", inlineKey, typeKey);
    }
    if (isSet(locationKey)) {
      throw newConfigException(
          "Both %s and %s are set. Remove one of them.", inlineKey, locationKey);
    }
  }

  private void requireIfSet(String key, String requiredKey) {
    if (isSet(key) && !isSet(requiredKey)) {
      throw newConfigException("%s is set, so set %s too.", key, requiredKey);
    }
  }

  private boolean isPem(String typeKey) {
    return settingText(typeKey).equals(PEM);
  }

  private boolean isSet(String key) {
    return values.get(key) != null;
  }

  private char @Nullable [] password(String key) {
    return isSet(key) ? settingText(key).toCharArray() : null;
  }

  private String settingText(String key) {
    Object value = values.get(key);
    return value instanceof Password secret ? secret.value() : value == null ? "" : (String) value;
  }

  /**
   * Returns a ConfigException in which each {@code %s} of the message is replaced by the next of
   * {@code keys}, with the prefix added.
   */
  private ConfigException newConfigException(String message, String... keys) {
    return new ConfigException(
        message.formatted(Arrays.stream(keys).map(key -> prefix + key).toArray()));
  }
}
