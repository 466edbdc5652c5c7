package io.sidetrack.connect.testplugins.schemaregistry.client.rest;

import io.sidetrack.connect.testplugins.schemaregistry.client.security.bearerauth.TokenRetriever;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Fails as the class of this name in Confluent's registry client does. Sidetrack knows that class
 * by the end of its package's name, and its exception by its simple name.
 */
public record RestService(String registryUrl, String issuerUrl) {
  private static final int UNPARSEABLE_ERROR_BODY = 50005;
  private static final Pattern ERROR_CODE = Pattern.compile("\"error_code\":(\\d+)");

  private record Answer(int status, String body) {}

  /** Returns normally if the registry has the schema. */
  public void requireSchema(int id) throws IOException, RestClientException {
    if (issuerUrl != null) {
      TokenRetriever.requireToken(get(issuerUrl).status);
    }
    Answer answer = get(registryUrl + "/schemas/ids/" + id);
    boolean isJson = answer.body.startsWith("{");
    if (answer.status != 200) {
      Matcher code = ERROR_CODE.matcher(answer.body);
      int noCode = isJson ? 0 : UNPARSEABLE_ERROR_BODY;
      throw new RestClientException(
          answer.status, code.find() ? Integer.parseInt(code.group(1)) : noCode);
    } else if (!isJson) {
      throw new IOException("Unexpected character");
    }
  }

  private static Answer get(String url) throws IOException {
    HttpURLConnection connection = (HttpURLConnection) URI.create(url).toURL().openConnection();
    int status = connection.getResponseCode();
    try (InputStream in =
        status < 400 ? connection.getInputStream() : connection.getErrorStream()) {
      return new Answer(
          status, in == null ? "" : new String(in.readAllBytes(), StandardCharsets.UTF_8));
    }
  }

  public static final class RestClientException extends Exception {
    private final int status;
    private final int errorCode;

    RestClientException(int status, int errorCode) {
      super("Refused; error code: " + errorCode);
      this.status = status;
      this.errorCode = errorCode;
    }

    public int getStatus() {
      return status;
    }

    public int getErrorCode() {
      return errorCode;
    }
  }
}
