package io.sidetrack.connect.notify;

import com.google.common.base.Throwables;
import io.sidetrack.connect.text.Quoting;
import jakarta.mail.Address;
import jakarta.mail.AuthenticationFailedException;
import jakarta.mail.Message;
import jakarta.mail.MessagingException;
import jakarta.mail.SendFailedException;
import jakarta.mail.Session;
import jakarta.mail.internet.InternetAddress;
import jakarta.mail.internet.MimeMessage;
import java.time.Duration;

/**
 * Sends notifications to one of a route's e-mail addresses. Each address gets its own copy, so an
 * address that the server refuses neither blocks the mail to the others nor makes them get it
 * twice. The mail is plain text, so no mail client treats an event's text as markup.
 */
final class EmailChannel implements NotificationChannel {
  private final Route route;
  private final InternetAddress address;
  private final NotificationFormatter formatter;
  private final SmtpServer smtp;
  private final Session session;

  EmailChannel(
      Route route, InternetAddress address, NotificationFormatter formatter, SmtpServer smtp) {
    this.route = route;
    this.address = address;
    this.formatter = formatter;
    this.smtp = smtp;
    session = smtp.createSession();
  }

  @Override
  public void send(Notification notification) throws NotSentException {
    try {
      MimeMessage message = new MimeMessage(session);
      message.setRecipients(Message.RecipientType.TO, route.recipients().toArray(Address[]::new));
      // Each "=?" in the subject is broken up, because it starts a MIME encoded word, which a mail
      // client could decode into any text at all.
      message.setSubject(
          "[Sidetrack] " + formatter.title(notification).replace("=?", "= ?"), "UTF-8");
      message.setHeader("Auto-Submitted", "auto-generated");
      message.setText(formatter.body(notification), "UTF-8");
      smtp.send(message, address);
    } catch (MessagingException e) {
      Throwable root = Throwables.getRootCause(e);
      String reason = e.getCause() == null ? e.toString() : e.getMessage() + ", from " + root;
      throw new NotSentException(
          Quoting.oneLine(reason).strip() + ". Check " + settingsToCheck(e), Duration.ZERO);
    }
  }

  private String settingsToCheck(MessagingException e) {
    if (e instanceof AuthenticationFailedException) {
      return NotifyConfig.SMTP_USERNAME + " and " + NotifyConfig.SMTP_PASSWORD;
    } else if (e instanceof SendFailedException) {
      return String.join(
          ", ",
          Route.prefix(route.name()) + Route.EMAIL_TO,
          NotifyConfig.EMAIL_FROM,
          NotifyConfig.SMTP_USERNAME,
          NotifyConfig.SMTP_SECURITY);
    }
    return String.join(
        ", ",
        NotifyConfig.SMTP_HOST,
        NotifyConfig.SMTP_PORT,
        NotifyConfig.SMTP_SECURITY,
        NotifyConfig.CA_LOCATION);
  }

  @Override
  public String toString() {
    return address.getAddress() + " of route " + route.name();
  }
}
