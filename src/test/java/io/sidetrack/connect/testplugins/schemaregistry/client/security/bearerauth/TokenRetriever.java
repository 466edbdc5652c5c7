package io.sidetrack.connect.testplugins.schemaregistry.client.security.bearerauth;

import java.io.IOException;
import org.apache.kafka.common.KafkaException;

/**
 * Fails as the classes in this package of Confluent's client do: with no status or socket error.
 */
public final class TokenRetriever {
  private TokenRetriever() {}

  public static void requireToken(int issuersStatus) {
    if (issuersStatus != 200) {
      throw new KafkaException(new IOException("The issuer gave no token"));
    }
  }
}
