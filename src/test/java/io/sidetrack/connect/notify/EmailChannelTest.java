package io.sidetrack.connect.notify;

import static io.sidetrack.connect.notify.NotifySamples.dead;
import static io.sidetrack.connect.notify.NotifySamples.digest;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.notify.NotificationChannel.NotSentException;
import jakarta.mail.internet.InternetAddress;
import jakarta.mail.internet.MimeMessage;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class EmailChannelTest {
  @AutoClose private MailServer server;

  @ParameterizedTest
  @ValueSource(strings = {"starttls", "tls"})
  void signsInOverTls(String security) throws Exception {
    server = new MailServer(security).start();
    mailbox("routes.ops.email.to", "Zoë <zoe@example.com>").send(digest(dead(3)));

    MimeMessage mail = server.received().get(0);
    assertThat(mail.getSubject()).isEqualTo("[Sidetrack] shop: 3 dead letters");
    assertThat(((InternetAddress) mail.getAllRecipients()[0]).getPersonal()).isEqualTo("Zoë");
    assertThat(MailServer.text(mail)).contains("orders-0@2", "sidetrack replay shop --cause");
  }

  @Test
  void markupStaysText() throws Exception {
    server = new MailServer("starttls").start();
    String markup = "<a href=\"https://example.com\">pay</a> ü";
    Event event =
        Event.builder(Event.Type.DEAD_LETTER, 1, "<b>\r\nBcc: x@example.com =?utf-8?q?=0A?=", 0)
            .cause(NotifySamples.failure("X", markup + "\r\n.\r\nQUIT"))
            .build();
    mailbox().send(digest(List.of(event)));

    assertThat(server.received()).hasSize(1);
    MimeMessage mail = server.received().get(0);
    assertThat(mail.getContentType()).startsWith("text/plain");
    assertThat(mail.getHeader("Bcc")).isNull();
    assertThat(mail.getSubject())
        .isEqualTo("[Sidetrack] <b> Bcc: x@example.com = ?utf-8?q?=0A?=: 1 dead letter");
    assertThat(MailServer.text(mail)).contains("Cause: " + markup + " . QUIT\n");
  }

  @ParameterizedTest
  @CsvSource({
    "smtp.password, wr0ng-s3cret, Check smtp.username and smtp.password",
    "ssl.ca.location, '', unable to find valid certification path",
    "smtp.host, localhost, localhost",
    "smtp.security, none, STARTTLS"
  })
  void aRefusalNamesItsCause(String key, String value, String cause) {
    server = new MailServer("starttls").start();

    assertThatThrownBy(() -> mailbox(key, value).send(digest(dead(1))))
        .isInstanceOf(NotSentException.class)
        .hasMessageContainingAll(cause, key)
        .hasMessageNotContaining("s3cret");
    assertThat(server.received()).isEmpty();
  }

  @Test
  void sendsInTheClearOnlyWhenToldTo() throws Exception {
    server = new MailServer("starttls").start();

    assertThatThrownBy(() -> mailbox("smtp.port", server.plainPort()).send(digest(dead(1))))
        .hasMessageContaining("STARTTLS is required");
    assertThat(server.received()).isEmpty();

    mailbox("smtp.port", server.plainPort(), "smtp.security", "NONE").send(digest(dead(1)));
    assertThat(server.received()).hasSize(1);
  }

  @Test
  void takesAuthoritiesAsPeopleSaveThem(@TempDir Path folder) throws Exception {
    server = new MailServer("tls").start();
    String pem = Files.readString(LoopbackCertificate.PEM).replace("\n", " \r\n\r\n  ");
    Path file = Files.writeString(folder.resolve("ca.pem"), "\ufeff# Ours\r\n" + pem);

    mailbox("ssl.ca.location", file.toString()).send(digest(dead(1)));
    assertThat(server.received()).hasSize(1);
  }

  private NotificationChannel mailbox(String... more) {
    Map<String, String> settings = server.settings();
    settings.put("routes.ops.email.to", "ops@example.com");
    settings.putAll(NotifySamples.settings(more));
    return NotifySamples.receiver(settings);
  }
}
