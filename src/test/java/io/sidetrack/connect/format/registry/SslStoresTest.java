package io.sidetrack.connect.format.registry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.rig.Programs;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.AlgorithmParameters;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.cert.Certificate;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.crypto.Cipher;
import javax.crypto.EncryptedPrivateKeyInfo;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;
import javax.net.ssl.X509KeyManager;
import javax.net.ssl.X509TrustManager;
import org.apache.kafka.common.config.ConfigException;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Each case is a list of {@code ssl.*} settings, in which {@code @NAME} stands for the path of a
 * generated file and {@code <NAME} for its text.
 */
class SslStoresTest {
  private static final String PREFIX = "schema.registry.";
  private static final String STORE_PASSWORD = "store-s3cret";
  private static final String KEY_PASSWORD = "key-s3cret";

  @TempDir static Path folder;
  private static KeyStore.PrivateKeyEntry rsa;
  private static KeyStore.PrivateKeyEntry ec;

  @BeforeAll
  static void writeStores() throws Exception {
    rsa = generate("RSA");
    ec = generate("EC");
    writeStore("store.jks", "JKS", STORE_PASSWORD, STORE_PASSWORD);
    writeStore("two-passwords.jks", "JKS", STORE_PASSWORD, KEY_PASSWORD);
    writeStore("store.p12", "PKCS12", STORE_PASSWORD, STORE_PASSWORD);
    writeStore("no-password.p12", "PKCS12", "", "");
    String certificate = pem("CERTIFICATE", rsa.getCertificate().getEncoded());
    String ecCertificate = pem("CERTIFICATE", ec.getCertificate().getEncoded());
    String key = pem("PRIVATE KEY", rsa.getPrivateKey().getEncoded());
    String ecKey = pem("PRIVATE KEY", ec.getPrivateKey().getEncoded());
    write("cert.pem", certificate);
    write("key.pem", key);
    write("both.pem", key + certificate);
    write("ec.pem", ecCertificate + ecKey);
    write("two-certs.pem", certificate + ecCertificate);
    write("two-keys.pem", key + ecKey + certificate);
    write("pbes1.pem", encrypt("PBEWithSHA1AndDESede", "PBEWithSHA1AndDESede") + certificate);
    write("pbes2.pem", encrypt("PBEWithHmacSHA256AndAES_256", "PBES2") + certificate);
    write("damaged.pem", pem("CERTIFICATE", new byte[] {0x30, 1, 2}));
    write("not-pkcs8.pem", pem("RSA PRIVATE KEY", new byte[] {0x30, 0}) + certificate);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "truststore.location=@store.jks",
        "truststore.location=@store.jks truststore.password=store-s3cret",
        "truststore.location=@store.p12 truststore.password=store-s3cret",
        "truststore.location=@store.p12 truststore.password=store-s3cret truststore.type=pkcs12",
        "truststore.location=@no-password.p12 truststore.password= truststore.type=PKCS12",
        "truststore.type=PEM truststore.location=@cert.pem",
        "truststore.type=PEM truststore.location=@both.pem",
        "truststore.type=PEM truststore.certificates=<cert.pem",
      })
  void loadsEachTypeOfTrustStore(String settings) throws Exception {
    assertThat(trusted(parse(settings))).containsExactly(rsa.getCertificate());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "keystore.location=@store.jks keystore.password=store-s3cret",
        "keystore.location=@two-passwords.jks keystore.password=store-s3cret key.password=key-s3cret",
        "keystore.location=@store.p12 keystore.password=store-s3cret",
        "keystore.location=@store.p12 keystore.password=store-s3cret keystore.type=PKCS12",
        "keystore.location=@no-password.p12 keystore.password= keystore.type=PKCS12",
        "keystore.type=PEM keystore.location=@both.pem",
        "keystore.type=PEM keystore.location=@pbes1.pem key.password=key-s3cret",
        "keystore.type=PEM keystore.location=@pbes2.pem key.password=key-s3cret",
        "keystore.type=PEM keystore.key=<key.pem keystore.certificate.chain=<cert.pem",
      })
  void loadsEachTypeOfKeyStore(String settings) throws Exception {
    assertOffers(rsa, settings);
  }

  @Test
  void loadsAnEllipticCurveKey() throws Exception {
    assertOffers(ec, "keystore.type=PEM keystore.location=@ec.pem");
  }

  @Test
  void withNoStoresItTrustsTheJvmsAuthoritiesAndOffersNoCertificate() throws Exception {
    Map<String, String> settings = parse("protocol=TLSv1.2");

    assertThat(trusted(settings)).isNotEmpty().doesNotContain(rsa.getCertificate());
    assertThat(keyManager(settings).getClientAliases("RSA", null)).isNull();
    assertThat(SslStores.createContext(PREFIX, settings)).isNotNull();
  }

  @Test
  void readsPemAsPeopleSaveAndPasteIt() throws Exception {
    String pem = Files.readString(folder.resolve("two-certs.pem"));
    List<String> forms =
        List.of(
            pem.replace("\n", "\r\n"),
            pem.replace("\n", " "),
            pem.replace("\n", "  \n\t"),
            "\uFEFF" + pem.strip(),
            pem.replace("-----BEGIN", "subject=O = Test\n-----BEGIN"),
            pem.replace("CERTIFICATE", "X509 CERTIFICATE"),
            "-----BEGIN CERTIFICATE-----\n(removed)\n-----END CERTIFICATE-----\n" + pem);

    for (String form : forms) {
      assertThat(trusted(Map.of("ssl.truststore.type", "PEM", "ssl.truststore.certificates", form)))
          .as(form)
          .containsExactlyInAnyOrder(rsa.getCertificate(), ec.getCertificate());
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          protocol=TLSv9 | ssl.protocol is a protocol that this JVM lacks
          truststore.location= | ssl.truststore.location is empty
          truststore.location=@missing | Cannot read the file in ssl.truststore.location
          truststore.location=@cert.pem | Set ssl.truststore.type to the file's type
          truststore.location=@cert.pem truststore.type=pem | ssl.truststore.type is an unknown type
          truststore.location=@store.jks truststore.password=bad-s3cret | ssl.truststore.password is not the password
          truststore.location=@store.p12 truststore.password=bad-s3cret | ssl.truststore.password is not the password
          truststore.password=store-s3cret | so set ssl.truststore.location too
          truststore.certificates=<cert.pem | set ssl.truststore.type to PEM
          truststore.type=PEM truststore.certificates=<cert.pem truststore.location=@cert.pem | Remove one of them
          truststore.type=PEM truststore.location=@cert.pem truststore.password=s3cret | Remove ssl.truststore.password
          truststore.type=PEM truststore.location=@store.jks | ssl.truststore.location has no readable block
          truststore.type=PEM truststore.certificates=<damaged.pem | ssl.truststore.certificates has a damaged certificate
          keystore.location=@store.jks | so set ssl.keystore.password too
          keystore.password=store-s3cret | so set ssl.keystore.location too
          keystore.location=@two-passwords.jks keystore.password=store-s3cret | Set ssl.key.password to the key's own
          keystore.type=PEM keystore.key=<key.pem | so set ssl.keystore.certificate.chain too
          keystore.type=PEM keystore.certificate.chain=<cert.pem | so set ssl.keystore.key too
          keystore.key=<key.pem keystore.certificate.chain=<cert.pem | set ssl.keystore.type to PEM
          keystore.type=PEM keystore.key=<key.pem keystore.certificate.chain=<two-certs.pem | Put the client's certificate first
          keystore.type=PEM keystore.location=<both.pem | ssl.keystore.location holds PEM text
          keystore.type=PEM keystore.location=@both.pem keystore.password=s3cret | Remove ssl.keystore.password
          keystore.type=PEM keystore.location=@both.pem key.password=s3cret | not encrypted, remove ssl.key.password
          keystore.type=PEM keystore.location=@cert.pem | no readable block from -----BEGIN PRIVATE KEY
          keystore.type=PEM keystore.location=@two-keys.pem | has 2 private keys
          keystore.type=PEM keystore.location=@not-pkcs8.pem | openssl pkcs8 -topk8
          keystore.type=PEM keystore.location=@pbes2.pem | encrypted private key. Set ssl.key.password
          keystore.type=PEM keystore.location=@pbes2.pem key.password=bad-s3cret | ssl.key.password does not decrypt
          """)
  void aMistakeNamesTheSettingAndNoSecret(String settings, String message) {
    assertThatThrownBy(() -> SslStores.createContext(PREFIX, parse(settings)))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining(message.replace("ssl.", PREFIX + "ssl."))
        .hasMessageNotContainingAny("s3cret", "MII");
  }

  private static void assertOffers(KeyStore.PrivateKeyEntry expected, String settings)
      throws Exception {
    X509KeyManager manager = keyManager(parse(settings));
    PrivateKey key = expected.getPrivateKey();
    String alias = manager.getClientAliases(key.getAlgorithm(), null)[0];
    assertThat(manager.getPrivateKey(alias)).isEqualTo(key);
    assertThat(manager.getCertificateChain(alias)[0]).isEqualTo(expected.getCertificate());
  }

  private static X509KeyManager keyManager(Map<String, String> settings) throws Exception {
    return (X509KeyManager) new SslStores(PREFIX, settings).loadKeyManagers()[0];
  }

  private static List<Certificate> trusted(Map<String, String> settings) throws Exception {
    X509TrustManager manager =
        (X509TrustManager) new SslStores(PREFIX, settings).loadTrustManagers()[0];
    return List.of(manager.getAcceptedIssuers());
  }

  private static Map<String, String> parse(String settings) throws Exception {
    Map<String, String> parsed = new HashMap<>();
    for (String pair : settings.split(" ", -1)) {
      String value = pair.substring(pair.indexOf('=') + 1);
      if (value.startsWith("@")) {
        value = folder.resolve(value.substring(1)).toString();
      } else if (value.startsWith("<")) {
        value = Files.readString(folder.resolve(value.substring(1)));
      }
      parsed.put("ssl." + pair.substring(0, pair.indexOf('=')), value);
    }
    return parsed;
  }

  private static KeyStore.PrivateKeyEntry generate(String algorithm) throws Exception {
    Path file = folder.resolve(algorithm + ".p12");
    List<String> command = new ArrayList<>(List.of(Programs.JAVA.replaceAll("java$", "keytool")));
    command.addAll(List.of("-genkeypair", "-keyalg", algorithm, "-dname", "CN=" + algorithm));
    command.addAll(List.of("-keystore", file.toString(), "-storepass", STORE_PASSWORD));
    Programs.run(command).orThrow();
    char[] password = STORE_PASSWORD.toCharArray();
    return (KeyStore.PrivateKeyEntry)
        KeyStore.getInstance(file.toFile(), password)
            .getEntry("mykey", new KeyStore.PasswordProtection(password));
  }

  private static void writeStore(String name, String type, String password, String keyPassword)
      throws Exception {
    KeyStore store = KeyStore.getInstance(type);
    store.load(null, null);
    store.setKeyEntry(
        "client", rsa.getPrivateKey(), keyPassword.toCharArray(), rsa.getCertificateChain());
    try (OutputStream out = Files.newOutputStream(folder.resolve(name))) {
      store.store(out, password.toCharArray());
    }
  }

  private static String encrypt(String algorithm, String scheme) throws Exception {
    Cipher cipher = Cipher.getInstance(algorithm);
    PBEKeySpec password = new PBEKeySpec(KEY_PASSWORD.toCharArray());
    cipher.init(
        Cipher.ENCRYPT_MODE, SecretKeyFactory.getInstance(algorithm).generateSecret(password));
    byte[] encrypted = cipher.doFinal(rsa.getPrivateKey().getEncoded());
    AlgorithmParameters parameters = AlgorithmParameters.getInstance(scheme);
    parameters.init(cipher.getParameters().getEncoded());
    return pem(
        "ENCRYPTED PRIVATE KEY", new EncryptedPrivateKeyInfo(parameters, encrypted).getEncoded());
  }

  private static String pem(String label, byte[] bytes) {
    String body = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(bytes);
    return "-----BEGIN " + label + "-----\n" + body + "\n-----END " + label + "-----\n";
  }

  private static void write(String name, String text) throws Exception {
    Files.writeString(folder.resolve(name), text);
  }
}
