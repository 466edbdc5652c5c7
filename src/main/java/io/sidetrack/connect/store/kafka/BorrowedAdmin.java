package io.sidetrack.connect.store.kafka;

import io.sidetrack.connect.store.ClusterException;
import java.util.function.Function;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The admin client of one task or tool, which it borrows for as long as any of its calls is under
 * way. An admin client sends a broker one call at a time, so a call that hangs would delay every
 * other task that used the same client. The class is thread-safe.
 */
final class BorrowedAdmin implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(BorrowedAdmin.class);

  private final ClientPool<Admin>.Borrower borrower;
  private @Nullable Session current;

  /** One loan, and the calls that use it. */
  private static final class Session {
    final ClientPool<Admin>.Loan loan;
    int calls;
    boolean failed;

    Session(ClientPool<Admin>.Loan loan) {
      this.loan = loan;
    }
  }

  BorrowedAdmin(ClientPool<Admin> pool) {
    borrower = pool.newBorrower();
  }

  /**
   * Runs work that waits for the results of its calls.
   *
   * <p>A client that was refused or got no answer is closed once its other calls have ended. A new
   * client starts from the bootstrap servers, and so finds brokers that have moved. A client is
   * also closed if the wait was interrupted, because it still has the call.
   */
  <T> T use(Function<Admin, T> work) {
    Session session = beginCall();
    boolean answered = false;
    try {
      T result = work.apply(session.loan.client());
      answered = true;
      return result;
    } catch (ClusterException e) {
      answered = !e.isLoginRefused() && !(e.getCause() instanceof TimeoutException);
      throw e;
    } finally {
      endCall(session, answered);
    }
  }

  private synchronized Session beginCall() {
    if (current == null || current.calls == 0 || current.failed) {
      current = new Session(borrower.borrow());
    }
    current.calls++;
    return current;
  }

  private synchronized void endCall(Session session, boolean answered) {
    session.failed |= !answered;
    if (--session.calls > 0) {
      return;
    }
    if (session.failed) {
      log.debug("Closing an admin client, because it was refused or a call got no answer");
      session.loan.discard();
    } else {
      session.loan.giveBack();
    }
  }

  /** Fails the calls that are under way. */
  @Override
  public void close() {
    borrower.close();
  }
}
