package io.sidetrack.connect.format.config;

import static org.apache.kafka.common.config.ConfigDef.Importance.HIGH;
import static org.apache.kafka.common.config.ConfigDef.Importance.LOW;
import static org.apache.kafka.common.config.ConfigDef.Importance.MEDIUM;
import static org.apache.kafka.common.config.ConfigDef.Range.atLeast;
import static org.apache.kafka.common.config.ConfigDef.Type.INT;
import static org.apache.kafka.common.config.ConfigDef.Type.LIST;
import static org.apache.kafka.common.config.ConfigDef.Type.PASSWORD;
import static org.apache.kafka.common.config.ConfigDef.Type.STRING;

import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.CaseInsensitiveValidString;

/**
 * The settings of the schema registry client. They have the same names as in Confluent's client.
 */
public final class RegistryConfigKeys {
  public static final String PREFIX = "schema.registry.";
  public static final String URL = PREFIX + "url";
  public static final String BASIC_SOURCE = "basic.auth.credentials.source";
  public static final String USER_INFO = "basic.auth.user.info";
  public static final String BEARER_SOURCE = "bearer.auth.credentials.source";
  public static final String TOKEN = "bearer.auth.token";
  public static final String ISSUER_URL = "bearer.auth.issuer.endpoint.url";
  public static final String CLIENT_ID = "bearer.auth.client.id";
  public static final String CLIENT_SECRET = "bearer.auth.client.secret";
  public static final String SCOPE = "bearer.auth.scope";
  public static final String LOGICAL_CLUSTER = "bearer.auth.logical.cluster";
  public static final String IDENTITY_POOL_ID = "bearer.auth.identity.pool.id";
  public static final String RETRIES = "max.retries";
  public static final String RETRY_WAIT = "retries.wait.ms";
  public static final String RETRY_MAX_WAIT = "retries.max.wait.ms";
  public static final String CONNECT_TIMEOUT = "http.connect.timeout.ms";
  public static final String READ_TIMEOUT = "http.read.timeout.ms";
  public static final String MISSING_TTL = "missing.id.cache.ttl.sec";
  public static final String LATEST_TTL = "latest.cache.ttl.sec";
  public static final String PROXY_HOST = "proxy.host";
  public static final String PROXY_PORT = "proxy.port";

  private RegistryConfigKeys() {}

  static ConfigDef addTo(ConfigDef def) {
    def.define(
            URL,
            LIST,
            "",
            HIGH,
            "Base URLs of the schema registry. When one fails, the next is tried.")
        .define(
            BASIC_SOURCE,
            STRING,
            "URL",
            CaseInsensitiveValidString.in("URL", "USER_INFO"),
            MEDIUM,
            "Where basic credentials come from: user:password@ in the URL, or " + USER_INFO + ".")
        .define(USER_INFO, PASSWORD, null, MEDIUM, "Basic credentials, as user:password.")
        .define(
            BEARER_SOURCE,
            STRING,
            "STATIC_TOKEN",
            CaseInsensitiveValidString.in("STATIC_TOKEN", "OAUTHBEARER"),
            MEDIUM,
            "Where a bearer token comes from: " + TOKEN + ", or an OAuth issuer.")
        .define(TOKEN, PASSWORD, null, MEDIUM, "A fixed bearer token.")
        .define(
            ISSUER_URL,
            STRING,
            null,
            LOW,
            "The OAuth token endpoint, for the client credentials grant.")
        .define(CLIENT_ID, STRING, null, LOW, "The OAuth client id.")
        .define(CLIENT_SECRET, PASSWORD, null, LOW, "The OAuth client secret.")
        .define(SCOPE, STRING, null, LOW, "The OAuth scope to ask for.")
        .define(
            LOGICAL_CLUSTER,
            STRING,
            null,
            LOW,
            "Sent with a bearer token as the header target-sr-cluster.")
        .define(
            IDENTITY_POOL_ID,
            STRING,
            null,
            LOW,
            "Sent with a bearer token as the header Confluent-Identity-Pool-Id.");
    return addHttpKeys(def);
  }

  private static ConfigDef addHttpKeys(ConfigDef def) {
    def.define(
            RETRIES,
            INT,
            1,
            atLeast(0),
            LOW,
            "How many times to retry a failed request before reporting an outage. Each retry tries every URL.")
        .define(
            RETRY_WAIT,
            INT,
            500,
            atLeast(0),
            LOW,
            "The longest wait before the first retry. It doubles with each retry.")
        .define(RETRY_MAX_WAIT, INT, 20_000, atLeast(0), LOW, "The longest wait before any retry.")
        .define(CONNECT_TIMEOUT, INT, 5_000, atLeast(1), LOW, "How long to wait for a connection.")
        .define(READ_TIMEOUT, INT, 10_000, atLeast(1), LOW, "How long to wait for an answer.")
        .define(
            MISSING_TTL,
            INT,
            60,
            atLeast(0),
            LOW,
            "How long to remember that the registry lacks a schema id, before asking again.")
        .define(
            LATEST_TTL,
            INT,
            60,
            atLeast(-1),
            LOW,
            "How long a subject's latest schema is used before asking again. With -1 it is fetched only once.")
        .define(PROXY_HOST, STRING, null, LOW, "An HTTP proxy through which to reach the registry.")
        .define(PROXY_PORT, INT, null, LOW, "The proxy's port.");
    ConfigDef tls = new ConfigDef().withClientSslSupport();
    tls.configKeys().values().stream()
        .filter(
            key ->
                key.name.matches(
                    "ssl\\.(truststore\\..*|keystore\\..*|key\\.password|protocol|endpoint\\..*)"))
        .forEach(
            key ->
                def.define(
                    PREFIX + key.name,
                    key.type,
                    key.defaultValue,
                    LOW,
                    "The same as a Kafka client's  " + key.name + ", for the registry."));
    return def;
  }
}
