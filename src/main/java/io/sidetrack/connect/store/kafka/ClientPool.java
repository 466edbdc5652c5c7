package io.sidetrack.connect.store.kafka;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.util.Cleanup;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.kafka.common.errors.InterruptException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Lends Kafka clients of one kind, each to one borrower at a time. So a borrower may block in its
 * client, or close it after a failure, and no other borrower's work is in that client. The class is
 * thread-safe.
 *
 * <p>The pool keeps one client for every eight borrowers. If that many are lent, borrowers wait in
 * turn, because most loans end sooner than a new client could connect. A slow loan does not count,
 * so a stall makes the pool grow, and nobody depends on its end. The spare clients are closed once
 * they are idle.
 *
 * <p>When a borrower leaves, every client is replaced. A client remembers the topics that it has
 * used, and a producer that asks for a deleted topic may make the broker create it again.
 */
final class ClientPool<C> {
  private static final Logger log = LoggerFactory.getLogger(ClientPool.class);
  private static final int BORROWERS_PER_CLIENT = 8;

  /**
   * When a pool grows and shrinks.
   *
   * @param slowLoan how long a loan lasts before the pool stops waiting for it
   * @param longestWait how long a borrower waits at most, however many are ahead of it
   * @param spareIdleTime how long a single spare client may be idle. Several spare clients divide
   *     this time by their number, since a burst that needed many is less likely to recur.
   */
  record Timing(Duration slowLoan, Duration longestWait, Duration spareIdleTime) {
    static final Timing DEFAULT =
        new Timing(Duration.ofMillis(250), Duration.ofSeconds(1), Duration.ofSeconds(30));
  }

  private record IdleClient<C>(C client, long sinceNanos) {}

  private final String role;
  private final Supplier<C> opener;
  private final Consumer<C> closer;
  private final Executor background;
  private final Timing timing;

  /** The client that came back last is lent first, so that the spare ones stay idle. */
  private final Deque<IdleClient<C>> idle = new ArrayDeque<>();

  private final Set<Loan> loans = new HashSet<>();
  private final Deque<Loan> waiting = new ArrayDeque<>();
  private final Set<Borrower> borrowers = new HashSet<>();
  private boolean closingSpares;

  /** Creates an empty pool, which uses {@code background} only while it has spare clients. */
  ClientPool(
      String role, Supplier<C> opener, Consumer<C> closer, Executor background, Timing timing) {
    this.role = role;
    this.opener = opener;
    this.closer = closer;
    this.background = background;
    this.timing = timing;
  }

  /** Returns a borrower, which counts as one of the pool's from its first loan. */
  Borrower newBorrower() {
    return new Borrower();
  }

  /** Closes the idle clients now, and each lent one when it comes back. */
  void replaceClients() {
    List<IdleClient<C>> replaced;
    synchronized (this) {
      loans.forEach(loan -> loan.reusable = false);
      replaced = new ArrayList<>(idle);
      idle.clear();
      notifyAll();
    }
    replaced.forEach(each -> closeClient(each.client));
  }

  /** One user of the pool. Once every borrower is closed, the pool has no client and no thread. */
  final class Borrower implements AutoCloseable {
    private boolean closed;

    private Borrower() {}

    /**
     * Borrows a client, and blocks for {@link Timing#longestWait} at most before it opens one.
     *
     * @throws ClusterException if the borrower is closed, or no client can be opened
     */
    Loan borrow() {
      Loan loan = new Loan(this);
      C client = takeIdleClientOrGrow(loan);
      try {
        loan.begin(client == null ? opener.get() : client);
        return loan;
      } catch (RuntimeException | Error e) {
        loan.discard();
        throw e;
      }
    }

    /** Closes the clients that this borrower still has, which aborts their work. */
    @Override
    public void close() {
      List<Loan> unfinished;
      synchronized (ClientPool.this) {
        closed = true;
        if (!borrowers.remove(this)) {
          return;
        }
        unfinished = loans.stream().filter(loan -> loan.borrower.equals(this)).toList();
      }
      log.debug("Replacing the pool's {} clients, because a borrower has left", role);
      unfinished.forEach(Loan::discard);
      replaceClients();
    }
  }

  /** The sole use of a client. Only the first call that ends the loan has an effect. */
  final class Loan {
    private final Borrower borrower;
    private volatile @Nullable C client;
    private boolean reusable = true;
    private long startNanos;

    private Loan(Borrower borrower) {
      this.borrower = borrower;
    }

    /** Returns the client, or throws a {@link ClusterException} if the loan has ended. */
    C client() {
      C lent = client;
      if (lent == null) {
        throw ClusterException.forStoppedClient();
      }
      return lent;
    }

    /** Ends the loan. The client must have no unfinished work. */
    void giveBack() {
      end(true);
    }

    /** Ends the loan, and closes the client before it returns. */
    void discard() {
      end(false);
    }

    private void begin(C lent) {
      synchronized (ClientPool.this) {
        if (loans.contains(this)) {
          client = lent;
          return;
        }
      }
      closeClient(lent);
      throw ClusterException.forStoppedClient();
    }

    private void end(boolean healthy) {
      C lent;
      synchronized (ClientPool.this) {
        lent = client;
        client = null;
        loans.remove(this);
        ClientPool.this.notifyAll();
        if (lent == null) {
          return;
        }
        if (healthy && reusable) {
          addIdleClient(lent);
          return;
        }
      }
      // Closing waits for the client's own thread, which may need the pool's lock in a callback.
      closeClient(lent);
    }
  }

  /** Waits for the loan's turn. Returns null if the borrower must open a client. */
  private synchronized @Nullable C takeIdleClientOrGrow(Loan loan) {
    long arrival = System.nanoTime();
    waiting.add(loan);
    try {
      while (!loan.borrower.closed) {
        borrowers.add(loan.borrower);
        boolean first = loan.equals(waiting.peek());
        long waitNanos = nanosUntilGrowth(arrival, first);
        if (waitNanos <= 0 || (first && !idle.isEmpty())) {
          loan.startNanos = System.nanoTime();
          loans.add(loan);
          if (idle.isEmpty()) {
            log.debug("Opening a new {} client, and {} others are lent", role, loans.size() - 1);
            return null;
          }
          return idle.pop().client;
        }
        NANOSECONDS.timedWait(this, waitNanos);
      }
      throw ClusterException.forStoppedClient();
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    } finally {
      waiting.remove(loan);
      notifyAll();
    }
  }

  private long nanosUntilGrowth(long arrivalNanos, boolean first) {
    long now = System.nanoTime();
    long untilLimit = timing.longestWait.toNanos() - (now - arrivalNanos);
    if (!first) {
      return untilLimit;
    }
    // A pool that keeps N clients may grow once its Nth youngest loan is slow.
    long untilSlow =
        loans.stream()
            .map(loan -> timing.slowLoan.toNanos() - (now - loan.startNanos))
            .sorted(Comparator.reverseOrder())
            .skip(clientsToKeep() - 1L)
            .findFirst()
            .orElse(0L);
    return Math.min(untilLimit, untilSlow);
  }

  private int clientsToKeep() {
    return (borrowers.size() + BORROWERS_PER_CLIENT - 1) / BORROWERS_PER_CLIENT;
  }

  private void addIdleClient(C client) {
    idle.push(new IdleClient<>(client, System.nanoTime()));
    if (idle.size() > clientsToKeep() && !closingSpares) {
      background.execute(this::closeSpareClients);
      closingSpares = true;
    }
  }

  private void closeSpareClients() {
    for (C spare = awaitExpiredSpare(); spare != null; spare = awaitExpiredSpare()) {
      log.debug("Closing a spare {} client, because it has been idle", role);
      closeClient(spare);
    }
  }

  /** Removes a spare client once it has been idle for long enough. Returns null if none is left. */
  private synchronized @Nullable C awaitExpiredSpare() {
    try {
      while (idle.size() > clientsToKeep()) {
        long allowedNanos = timing.spareIdleTime.toNanos() / (idle.size() - clientsToKeep());
        long idleNanos = System.nanoTime() - idle.getLast().sinceNanos;
        if (idleNanos >= allowedNanos) {
          return idle.removeLast().client;
        }
        NANOSECONDS.timedWait(this, allowedNanos - idleNanos);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    closingSpares = false;
    return null;
  }

  private void closeClient(C client) {
    Cleanup.closeQuietly(() -> closer.accept(client), "Sidetrack's " + role + " client");
  }
}
