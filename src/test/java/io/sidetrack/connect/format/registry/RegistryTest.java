package io.sidetrack.connect.format.registry;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.FallbackConverter;
import io.sidetrack.connect.format.AvroBytes;
import io.sidetrack.connect.format.RegistryDouble;
import io.sidetrack.connect.format.RegistryDouble.Reply;
import io.sidetrack.connect.format.WithRegistry;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.apache.kafka.connect.data.Struct;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RegistryTest extends WithRegistry {
  private final byte[] order = order();

  private void assertReads(FallbackConverter converter) {
    assertThat(converter.toConnectData(TOPIC, order).value()).isInstanceOf(Struct.class);
  }

  private String lastHeader(String name) {
    List<RegistryDouble.Request> requests = registry.requests();
    return requests.get(requests.size() - 1).headers().getFirst(name);
  }

  @Test
  void anOutageNeverFallsThroughAndIsNotRemembered() {
    FallbackConverter converter = converter("formats=avro,bytes");
    registry.stop();
    assertThat(outage(converter, order)).hasMessageContaining(registry.url());
    registry.start();
    assertReads(converter);
    registry.stop();
    assertReads(converter);
  }

  @ParameterizedTest
  @ValueSource(ints = {200, 302, 400, 401, 403, 404, 408, 429, 500, 502, 503})
  void anAnswerThatIsNotTheRegistrysOwnNoIsAnOutage(int status) {
    registry.intercept(request -> new Reply(status, "<html>"));
    assertThat(outage(converter(), order).code()).isEqualTo(Integer.toString(status));
  }

  @Test
  void aSilentRegistryTimesOut() throws IOException {
    try (ServerSocket silent = new ServerSocket(0, 5, InetAddress.getByName("127.0.0.1"))) {
      FallbackConverter converter =
          converter(
              "schema.registry.url=http://127.0.0.1:" + silent.getLocalPort(),
              "http.read.timeout.ms=50");
      assertThat(outage(converter, order)).hasMessageContaining("timed out");
    }
  }

  @Test
  void anUnknownIdIsABadRecordAndIsAskedForOnce() {
    FallbackConverter converter = converter();
    for (int i = 0; i < 50; i++) {
      assertThat(refusal(converter, AvroBytes.frame(99, new byte[1])).code())
          .isEqualTo("unknown-schema-id");
    }
    assertThat(registry.requests()).hasSize(1);
  }

  @Test
  void anUnknownIdIsAskedForAgainLater() {
    FallbackConverter converter = converter("missing.id.cache.ttl.sec=0");
    byte[] payload = AvroBytes.frame(99, new byte[] {2});
    assertThat(refusal(converter, payload)).hasMessageContaining("no schema with id 99");
    registry.add("orders-value", 2, 99, json("'int'"));
    assertThat(converter.toConnectData(TOPIC, payload).value()).isEqualTo(1);
  }

  @Test
  void garbageThatLooksLikeAGuidDoesNotHoldAnOlderRegistry() {
    byte[] garbage = bytes("\1 this is not a GUID at all");
    registry.intercept(
        request ->
            request.path().contains("guids") ? new Reply(404, json("{'error_code':404}")) : null);
    assertThat(refusal(converter(), garbage).code()).isEqualTo("unknown-schema-id");
    assertThat(outage(converter("schema.registry.url=" + registry.url() + "/wrong"), garbage))
        .hasMessageContaining("check schema.registry.url");
  }

  @Test
  void aProxyThatRefusesOnlyGuidsIsAnOutage() {
    registry.intercept(
        request -> request.path().contains("guids") ? new Reply(404, "<html>") : null);
    assertThat(outage(converter(), bytes("\1 may well be a real GUID")).code()).isEqualTo("404");
  }

  @Test
  void jsonIsNotBlamedUnderASchemaThatMayBeOutOfDate() {
    FallbackConverter converter = converter("json.schema.subject=newer", "latest.cache.ttl.sec=0");
    registry.register("newer", json("'int'"));
    assertThat(refusal(converter, bytes("1.5")).code()).isEqualTo("schema-mismatch");
    registry.register("newer", json("'double'"));
    registry.intercept(request -> new Reply(404, "<html>"));

    assertThat(read(converter, "1").value()).isEqualTo(1);
    assertThat(outage(converter, bytes("1.5")).code()).isEqualTo("404");
    registry.intercept(request -> null);
    assertThat(read(converter, "1.5").value()).isEqualTo(1.5);
  }

  @Test
  void retriesAndMovesToTheNextUrl() {
    try (RegistryDouble sick = RegistryDouble.launch()) {
      sick.intercept(request -> new Reply(503, ""));
      AtomicInteger calls = new AtomicInteger();
      registry.intercept(request -> calls.getAndIncrement() == 0 ? new Reply(429, "") : null);
      FallbackConverter converter =
          converter("schema.registry.url=" + sick.url() + ", " + registry.url() + "/");
      assertReads(converter);
      refusal(converter, AvroBytes.frame(99, new byte[1]));
      assertThat(sick.requests())
          .as("the URL that answered is asked first from then on")
          .hasSize(2);
    }
  }

  @Test
  void sendsBasicCredentialsAndNeverShowsThem() {
    String expected = "Basic " + Base64.getEncoder().encodeToString(bytes("ada:s3@c+ret"));
    String url = "schema.registry.url=" + registry.url().replace("//", "//ada:s3%40c+ret@");
    assertReads(converter(url));
    assertThat(lastHeader("Authorization")).isEqualTo(expected);
    assertReads(
        converter(
            "basic.auth.credentials.source=USER_INFO",
            "schema.registry.basic.auth.user.info=ada:s3@c+ret"));
    assertThat(lastHeader("Authorization")).isEqualTo(expected);
    registry.intercept(request -> new Reply(401, ""));
    assertThat(outage(converter(url), order))
        .hasMessageContaining("basic.auth")
        .hasMessageNotContaining("s3");
  }

  @Test
  void sendsABearerToken() {
    assertReads(
        converter(
            "bearer.auth.token=abc",
            "bearer.auth.logical.cluster=lsrc-1",
            "bearer.auth.identity.pool.id=pool-2"));
    assertThat(List.of("Authorization", "target-sr-cluster", "Confluent-Identity-Pool-Id"))
        .map(this::lastHeader)
        .containsExactly("Bearer abc", "lsrc-1", "pool-2");
  }

  @Test
  void fetchesAnOauthTokenAndReplacesARevokedOne() {
    AtomicInteger issued = new AtomicInteger();
    registry.intercept(
        request -> {
          if (request.path().equals("/token")) {
            return new Reply(
                200,
                json("{'access_token':'t" + issued.incrementAndGet() + "','expires_in':3600}"));
          }
          return request.headers().getFirst("Authorization").equals("Bearer t2")
              ? null
              : new Reply(401, "");
        });
    FallbackConverter converter =
        converter(
            "bearer.auth.credentials.source=OAUTHBEARER",
            "bearer.auth.issuer.endpoint.url=" + registry.url() + "/token",
            "bearer.auth.client.id=id",
            "bearer.auth.client.secret=secret",
            "bearer.auth.scope=read all");
    assertThat(outage(converter, order).code()).isEqualTo("401");
    assertReads(converter);
    refusal(converter, AvroBytes.frame(99, new byte[1]));
    assertThat(issued).hasValue(2);
    assertThat(registry.requests().get(0).body())
        .isEqualTo("grant_type=client_credentials&scope=read+all");
  }

  @Test
  void speaksMutualTlsAndChecksTheHostName(@TempDir Path folder) throws Exception {
    Path file = folder.resolve("store.p12");
    String keytool = Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
    Process process =
        new ProcessBuilder(
                keytool,
                "-genkeypair",
                "-keyalg",
                "EC",
                "-dname",
                "CN=registry.invalid",
                "-storepass",
                "secret",
                "-keystore",
                file.toString())
            .start();
    assertThat(process.waitFor()).isZero();
    KeyStore store = KeyStore.getInstance(file.toFile(), "secret".toCharArray());
    KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
    keys.init(store, "secret".toCharArray());
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(store);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
    String pem =
        "-----BEGIN CERTIFICATE-----\n"
            + Base64.getEncoder().encodeToString(store.getCertificate("mykey").getEncoded())
            + "\n-----END CERTIFICATE-----";
    try (RegistryDouble secure = RegistryDouble.launch(context)) {
      secure.register("orders-value", ORDER);
      String url = "schema.registry.url=" + secure.url();
      String ssl = "schema.registry.ssl.";
      String[] pairs = {
        url,
        ssl + "truststore.type=PEM",
        ssl + "truststore.certificates=" + pem,
        ssl + "keystore.location=" + file,
        ssl + "keystore.password=secret",
        ssl + "endpoint.identification.algorithm="
      };
      assertReads(converter(pairs));
      pairs[pairs.length - 1] = url;
      assertThat(outage(converter(pairs), order)).hasMessageContaining("hostname wrong");
      assertThat(outage(converter(url), order)).hasMessageContaining("SSLHandshakeException");
    }
  }
}
