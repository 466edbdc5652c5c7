package io.sidetrack.connect.store.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.sidetrack.connect.store.ClusterException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The clients are numbers, in the order in which they were opened. */
@Timeout(60)
class ClientPoolTest {
  private static final Duration NEVER = Duration.ofDays(1);
  private static final Duration SOON = Duration.ofMillis(1);

  private final AtomicInteger opened = new AtomicInteger();
  private final Set<Integer> open = ConcurrentHashMap.newKeySet();
  private final List<Thread> threads = new CopyOnWriteArrayList<>();
  private Runnable whileOpening = () -> {};

  @Test
  void aBorrowerWaitsForAClientThatComesBack() {
    ClientPool<Integer> pool = pool(NEVER, NEVER, NEVER);
    var first = pool.newBorrower().borrow();
    var second = borrowAndBlock(pool.newBorrower());

    first.giveBack();

    assertThat(second.join().client()).isEqualTo(1);
    assertThatThrownBy(first::client).isInstanceOf(ClusterException.class);
  }

  @Test
  void aLoanThatNeverEndsStopsNobody() {
    for (var pool : List.of(pool(SOON, NEVER, NEVER), pool(NEVER, SOON, NEVER))) {
      var stalled = pool.newBorrower().borrow();

      assertThat(pool.newBorrower().borrow().client()).isNotEqualTo(stalled.client());
    }
  }

  @Test
  void aLoanThatHasEndedCannotCloseTheNextBorrowersClient() {
    ClientPool<Integer> pool = pool(NEVER, NEVER, NEVER);
    var ended = pool.newBorrower().borrow();
    ended.giveBack();
    var next = pool.newBorrower().borrow();

    ended.discard();
    assertThat(open).containsExactly(1);

    next.discard();
    next.giveBack();
    assertThat(open).isEmpty();
    assertThat(pool.newBorrower().borrow().client()).isEqualTo(2);
  }

  @Test
  void spareClientsAreClosedDownToOneForEightBorrowers() {
    ClientPool<Integer> pool = pool(SOON, SOON, SOON);
    var loans = Stream.generate(() -> pool.newBorrower().borrow()).limit(20).toList();
    assertThat(open).hasSize(20);

    loans.forEach(loan -> loan.giveBack());

    await().until(() -> threads.stream().noneMatch(Thread::isAlive));
    assertThat(open).hasSize(3);
  }

  @Test
  void aBorrowerThatLeavesAbortsOnlyItsOwnWorkAndHasEveryClientReplaced() {
    ClientPool<Integer> pool = pool(SOON, SOON, NEVER);
    var leaving = pool.newBorrower();
    var staying = pool.newBorrower();
    leaving.borrow();
    var working = staying.borrow();
    var idle = List.of(staying.borrow(), staying.borrow());
    idle.forEach(loan -> loan.giveBack());

    leaving.close();
    assertThat(open).containsExactly(working.client());

    working.giveBack();
    assertThat(open).isEmpty();
    assertThatThrownBy(leaving::borrow).isInstanceOf(ClusterException.class);
    await().until(() -> threads.stream().noneMatch(Thread::isAlive));
  }

  @Test
  void aBorrowerThatLeavesStopsWaiting() {
    ClientPool<Integer> pool = pool(NEVER, NEVER, NEVER);
    pool.newBorrower().borrow();
    var leaving = pool.newBorrower();
    var loan = borrowAndBlock(leaving);

    leaving.close();

    assertThatThrownBy(loan::join).hasCauseInstanceOf(ClusterException.class);
  }

  @Test
  void aClientThatOpensAfterItsBorrowerHasLeftIsClosed() {
    var borrower = pool(NEVER, NEVER, NEVER).newBorrower();
    whileOpening = borrower::close;

    assertThatThrownBy(borrower::borrow).isInstanceOf(ClusterException.class);
    assertThat(open).isEmpty();
  }

  @Test
  void aClientThatCannotBeOpenedTakesNoPlace() {
    var borrower = pool(NEVER, NEVER, NEVER).newBorrower();
    whileOpening =
        () -> {
          throw new IllegalStateException();
        };
    assertThatThrownBy(borrower::borrow).isInstanceOf(IllegalStateException.class);

    whileOpening = () -> {};
    assertThat(borrower.borrow().client()).isEqualTo(1);
  }

  private CompletableFuture<ClientPool<Integer>.Loan> borrowAndBlock(
      ClientPool<Integer>.Borrower borrower) {
    var loan = CompletableFuture.supplyAsync(borrower::borrow, this::startThread);
    await().until(() -> threads.get(0).getState() == Thread.State.TIMED_WAITING);
    return loan;
  }

  private ClientPool<Integer> pool(Duration slowLoan, Duration longestWait, Duration spareIdle) {
    return new ClientPool<>(
        "test",
        () -> {
          whileOpening.run();
          int client = opened.incrementAndGet();
          open.add(client);
          return client;
        },
        open::remove,
        this::startThread,
        new ClientPool.Timing(slowLoan, longestWait, spareIdle));
  }

  private void startThread(Runnable work) {
    Thread thread = new Thread(work);
    thread.setDaemon(true);
    threads.add(thread);
    thread.start();
  }
}
