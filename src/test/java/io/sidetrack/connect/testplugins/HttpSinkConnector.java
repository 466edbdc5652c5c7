package io.sidetrack.connect.testplugins;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Collection;
import java.util.Map;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;

/** Posts each record's text to {@code url}, and throws at the first answer that is not 200. */
public final class HttpSinkConnector extends SimpleSinkConnector {
  @Override
  public Class<? extends Task> taskClass() {
    return HttpTask.class;
  }

  public static final class HttpTask extends SinkTask {
    /** Java 17 cannot close a client, so the tasks share one and leave no thread behind each. */
    private static final HttpClient CLIENT = HttpClient.newHttpClient();

    private URI url;

    @Override
    public String version() {
      return "1";
    }

    @Override
    public void start(Map<String, String> config) {
      url = URI.create(config.get("url"));
    }

    @Override
    public void put(Collection<SinkRecord> records) {
      for (SinkRecord record : records) {
        int status = post((String) record.value());
        if (status != 200) {
          throw new ConnectException("The server answered with status code " + status);
        }
      }
    }

    private int post(String body) {
      HttpRequest request =
          HttpRequest.newBuilder(url).POST(HttpRequest.BodyPublishers.ofString(body)).build();
      try {
        return CLIENT.send(request, HttpResponse.BodyHandlers.discarding()).statusCode();
      } catch (IOException | InterruptedException e) {
        throw new ConnectException(e);
      }
    }

    @Override
    public void stop() {}
  }
}
