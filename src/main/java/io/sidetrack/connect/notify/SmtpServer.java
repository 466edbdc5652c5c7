package io.sidetrack.connect.notify;

import jakarta.mail.Address;
import jakarta.mail.MessagingException;
import jakarta.mail.Session;
import jakarta.mail.Transport;
import jakarta.mail.internet.InternetAddress;
import jakarta.mail.internet.MimeMessage;
import java.time.Duration;
import java.util.Properties;
import javax.net.ssl.SSLContext;
import org.apache.kafka.common.config.types.Password;
import org.jspecify.annotations.Nullable;

/** The mail server, and how to sign in to it. */
record SmtpServer(
    String host,
    int port,
    Security security,
    @Nullable String username,
    @Nullable Password password,
    InternetAddress from,
    Duration timeout,
    SSLContext sslContext) {

  /** How the connection is protected. */
  enum Security {
    STARTTLS,
    TLS,
    NONE
  }

  Session createSession() {
    Properties settings = new Properties();
    // Without this, Jakarta Mail puts the worker's user and host names into each Message-ID.
    settings.put("mail.from", from.getAddress());
    settings.put("mail.smtp.auth", String.valueOf(username != null));
    settings.put("mail.smtp.starttls.enable", String.valueOf(security == Security.STARTTLS));
    settings.put("mail.smtp.starttls.required", String.valueOf(security == Security.STARTTLS));
    settings.put("mail.smtp.ssl.enable", String.valueOf(security == Security.TLS));
    settings.put("mail.smtp.ssl.checkserveridentity", "true");
    settings.put("mail.smtp.ssl.socketFactory", sslContext.getSocketFactory());
    settings.put("mail.smtp.socketFactory.fallback", "false");
    settings.put("mail.smtp.quitwait", "false");
    String millis = String.valueOf(Math.min(timeout.toMillis(), Integer.MAX_VALUE));
    settings.put("mail.smtp.connectiontimeout", millis);
    settings.put("mail.smtp.timeout", millis);
    return Session.getInstance(settings);
  }

  void send(MimeMessage message, InternetAddress recipient) throws MessagingException {
    message.setFrom(from);
    message.saveChanges();
    try (Transport transport = message.getSession().getTransport("smtp")) {
      transport.connect(host, port, username, password == null ? null : password.value());
      transport.sendMessage(message, new Address[] {recipient});
    }
  }
}
