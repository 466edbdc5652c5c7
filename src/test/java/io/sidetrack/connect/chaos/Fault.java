package io.sidetrack.connect.chaos;

import io.sidetrack.connect.rig.ChildProcess;
import io.sidetrack.connect.rig.Worker;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.apache.kafka.common.utils.Utils;

/**
 * The faults that a chaos run injects. Each breaks something, waits a while, repairs it, and
 * returns a description of what it did.
 */
enum Fault {
  KILL_WORKER {
    @Override
    String inject(ChaosEnvironment environment, Random random) {
      int victim = random.nextInt(environment.workers.size());
      Worker worker = environment.workers.get(victim);
      worker.process().kill();
      sleepRandomly(random, 2 * ChaosEnvironment.SESSION_TIMEOUT_MS);
      worker.start();
      return "kill -9 " + ChaosEnvironment.name(victim);
    }
  },

  FREEZE_WORKER {
    @Override
    String inject(ChaosEnvironment environment, Random random) {
      int victim = random.nextInt(environment.workers.size());
      ChildProcess process = environment.workers.get(victim).process();
      long from = System.currentTimeMillis();
      process.freeze();
      Utils.sleep(ChaosEnvironment.SESSION_TIMEOUT_MS + 2000);
      sleepRandomly(random, ChaosEnvironment.SESSION_TIMEOUT_MS);
      process.thaw();
      environment.freezes.add(
          new ChaosEnvironment.Freeze(
              ChaosEnvironment.name(victim), from, System.currentTimeMillis()));
      return "freeze " + ChaosEnvironment.name(victim) + " past its session timeout";
    }
  },

  RESTART_BROKER {
    @Override
    String inject(ChaosEnvironment environment, Random random) {
      ChildProcess process = environment.broker.process();
      return restart("the broker", process::kill, process::stop, environment.broker::start, random);
    }
  },

  RESTART_DATABASE {
    @Override
    String inject(ChaosEnvironment environment, Random random) {
      ChildProcess process = environment.postgres.process();
      return restart(
          "PostgreSQL",
          process::kill,
          environment.postgres::stop,
          environment.postgres::start,
          random);
    }
  },

  PAUSE {
    @Override
    String inject(ChaosEnvironment environment, Random random) {
      return interrupt(environment, "pause", random);
    }
  },

  STOP {
    @Override
    String inject(ChaosEnvironment environment, Random random) {
      return interrupt(environment, "stop", random);
    }
  },

  RECONFIGURE {
    @Override
    String inject(ChaosEnvironment environment, Random random) {
      return "reconfigure to " + environment.reconfigure(random) + " tasks";
    }
  };

  private static final int SHORT_MS = 3000;

  abstract String inject(ChaosEnvironment environment, Random random);

  /**
   * Returns faults in random order. No kind repeats until every kind has come up, so even a short
   * run has every kind.
   */
  static List<Fault> schedule(int count, Random random) {
    List<Fault> schedule = new ArrayList<>();
    while (schedule.size() < count) {
      List<Fault> deck = new ArrayList<>(List.of(values()));
      Collections.shuffle(deck, random);
      schedule.addAll(deck);
    }
    return schedule.subList(0, count);
  }

  static void sleepRandomly(Random random, int atMostMs) {
    Utils.sleep(random.nextInt(atMostMs));
  }

  private static String restart(
      String server, Runnable crash, Runnable stop, Runnable start, Random random) {
    boolean crashes = random.nextBoolean();
    (crashes ? crash : stop).run();
    sleepRandomly(random, SHORT_MS);
    start.run();
    return (crashes ? "crash " : "restart ") + server;
  }

  private static String interrupt(ChaosEnvironment environment, String request, Random random) {
    environment.call("PUT", "/" + request, null);
    sleepRandomly(random, SHORT_MS);
    environment.call("PUT", "/resume", null);
    return request + " and resume the connector";
  }
}
