package io.sidetrack.connect.format.registry;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.security.AlgorithmParameters;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.NoSuchAlgorithmException;
import java.security.PrivateKey;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.spec.InvalidKeySpecException;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.crypto.Cipher;
import javax.crypto.EncryptedPrivateKeyInfo;
import javax.crypto.SecretKey;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads the certificates and the private key from PEM text. Text outside the BEGIN and END blocks
 * is ignored. Any white space may separate the lines of a block, since a properties file turns line
 * breaks into spaces. Errors name the setting or file that the text came from, and never quote the
 * text.
 */
final class PemText {
  private static final Logger log = LoggerFactory.getLogger(PemText.class);
  private static final List<String> KEY_ALGORITHMS = List.of("RSA", "EC", "DSA");
  private static final Pattern BLOCK_START = Pattern.compile("-BEGIN");
  private static final Pattern LABEL_AND_BODY =
      Pattern.compile("([^-]*+)-++(.*?)-+END", Pattern.DOTALL);

  /** Matches white space, and header lines such as {@code Proc-Type: 4,ENCRYPTED}. */
  private static final Pattern NOT_DATA = Pattern.compile("(?m)^.*:.*$|\\s");

  private final String origin;
  private final String text;

  /**
   * @param origin the setting or file that holds the text, worded to start a sentence
   */
  PemText(String origin, String text) {
    this.origin = origin;
    this.text = text;
  }

  /**
   * Returns the certificates in the order of the text. Throws a {@link ConfigException} if there
   * are no certificates.
   */
  List<Certificate> parseCertificates() {
    List<Certificate> certificates = new ArrayList<>();
    for (byte[] encoded : decodeBlocks("CERTIFICATE")) {
      try {
        certificates.add(
            CertificateFactory.getInstance("X.509")
                .generateCertificate(new ByteArrayInputStream(encoded)));
      } catch (CertificateException e) {
        throw newConfigException(
            "has a damaged certificate, number %d (%s). Copy it again."
                .formatted(certificates.size() + 1, e.getMessage()));
      }
    }
    return certificates;
  }

  /**
   * Returns the one private key, which must be in PKCS #8 form.
   *
   * @param password null if the key is not encrypted
   * @param passwordSetting the name of the setting that holds the password
   */
  PrivateKey parsePrivateKey(char @Nullable [] password, String passwordSetting)
      throws NoSuchAlgorithmException {
    List<byte[]> keys = decodeBlocks("PRIVATE KEY");
    if (keys.size() > 1) {
      throw newConfigException("has " + keys.size() + " private keys. Keep only the client's key.");
    }
    PKCS8EncodedKeySpec spec =
        password == null
            ? new PKCS8EncodedKeySpec(keys.get(0))
            : decrypt(keys.get(0), password, passwordSetting);
    for (String algorithm : KEY_ALGORITHMS) {
      try {
        return KeyFactory.getInstance(algorithm).generatePrivate(spec);
      } catch (InvalidKeySpecException e) {
        log.trace("The private key is not of type {}", algorithm);
      }
    }
    if (password == null && text.contains("ENCRYPTED PRIVATE KEY")) {
      throw newConfigException("has an encrypted private key. Set " + passwordSetting + ".");
    }
    throw newConfigException(
        "has no RSA, EC or DSA key in PKCS #8 form. Convert the key with: openssl pkcs8 -topk8");
  }

  private PKCS8EncodedKeySpec decrypt(byte[] key, char[] password, String passwordSetting) {
    EncryptedPrivateKeyInfo encrypted;
    try {
      encrypted = new EncryptedPrivateKeyInfo(key);
    } catch (IOException e) {
      throw newConfigException(
          "has no encrypted PKCS #8 key that this JVM can read. If the key is not encrypted, remove %s. Otherwise convert it with: openssl pkcs8 -topk8"
              .formatted(passwordSetting));
    }
    AlgorithmParameters parameters = encrypted.getAlgParameters();
    // For a key encrypted with PBES2, which is OpenSSL's default, Java 17 gives only "PBES2" as the
    // algorithm's name. The cipher's full name must then be taken from the parameters.
    String algorithm =
        encrypted.getAlgName().equals("PBES2") ? parameters.toString() : encrypted.getAlgName();
    try {
      SecretKey secret =
          SecretKeyFactory.getInstance(algorithm).generateSecret(new PBEKeySpec(password));
      Cipher cipher = Cipher.getInstance(algorithm);
      cipher.init(Cipher.DECRYPT_MODE, secret, parameters);
      return encrypted.getKeySpec(cipher);
    } catch (NoSuchAlgorithmException e) {
      throw newConfigException(
          "has a key encrypted with %s, which this JVM lacks. Convert the key with: openssl pkcs8 -topk8 -v2 aes256"
              .formatted(algorithm));
    } catch (GeneralSecurityException e) {
      throw newConfigException("has a private key that " + passwordSetting + " does not decrypt.");
    }
  }

  /**
   * Decodes each block whose BEGIN line contains {@code label}. Throws a {@link ConfigException} if
   * no such block can be decoded.
   */
  private List<byte[]> decodeBlocks(String label) {
    List<byte[]> blocks = new ArrayList<>();
    for (String rest : BLOCK_START.splitAsStream(text).skip(1).toList()) {
      Matcher block = LABEL_AND_BODY.matcher(rest);
      if (block.lookingAt() && block.group(1).replaceAll("\\s+", " ").contains(label)) {
        try {
          blocks.add(Base64.getDecoder().decode(NOT_DATA.matcher(block.group(2)).replaceAll("")));
        } catch (IllegalArgumentException e) {
          // Skip the damaged block and use the other blocks, as a Kafka client does.
          log.warn("{} has a {} block that is not Base64, which is ignored.", origin, label);
        }
      }
    }
    if (blocks.isEmpty()) {
      throw newConfigException(
          "has no readable block from -----BEGIN %s----- to -----END %1$s-----. Give it in PEM format, as ASCII or UTF-8."
              .formatted(label));
    }
    return blocks;
  }

  /** Returns an error whose message is the text's origin followed by the problem. */
  ConfigException newConfigException(String problem) {
    return new ConfigException(origin + " " + problem);
  }
}
